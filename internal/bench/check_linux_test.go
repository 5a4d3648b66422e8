package bench

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/report"
	"github.com/denybench/denybench/internal/testenv"
)

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "denybench")
	program(b, testenv.Root(), nil, "go", "build", "-o", binary, "./cmd/denybench")()
	return binary
}

// measure runs denybench, decodes its JSON, and returns the peak resident memory
// in MB of the largest process among it and its children.
func measure(b *testing.B, into any, binary string, args ...string) float64 {
	// Any root file system will do, but the image's is the same on every machine.
	cmd := exec.Command(binary, append(args, "--executor", "local", "--rootfs", os.Getenv("DENYBENCH_TEST_ROOTFS"), "--format", "json")...)
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, into) != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1000
}

func BenchmarkColdCheck(b *testing.B) {
	binary := build(b)
	var c report.Check
	var peak float64
	for b.Loop() {
		peak = max(peak, measure(b, &c, binary, "check", filepath.Join(testenv.Root(), "examples", "claude-code"),
			"--fail-on", "never", "--db", filepath.Join(b.TempDir(), "db")))
	}
	b.ReportMetric(peak, "peak-MB")
	b.ReportMetric(float64(c.Run.Executed), "executed")
	b.ReportMetric(float64(len(corpus.Builtin())), "candidates")
}
