package bench

import (
	"encoding/json"
	"errors"
	"fmt"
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

// BenchmarkCheckGrowth holds 1,000 rules against 100, with the evidence cached. A rule
// on all of Bash leaves only the witnesses to run, and every command to match.
func BenchmarkCheckGrowth(b *testing.B) {
	binary, db := build(b), filepath.Join(b.TempDir(), "db")
	for _, c := range []struct{ name, action, rule string }{
		{"shell", "deny", "Bash(tool%d delete:*)"}, {"path", "deny", "Read(./s%d.key)"}, {"allow", "allow", "Bash(tool%d:*)"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var peak float64
			check := func(n int) func() {
				rules := map[string][]string{"deny": {"Bash"}}
				for i := range n {
					rules[c.action] = append(rules[c.action], fmt.Sprintf(c.rule, i))
				}
				root := b.TempDir()
				writeList(b, root, rules)
				run := func() {
					peak = max(peak, measure(b, new(struct{}), binary, "check", root, "--fail-on", "never", "--db", db))
				}
				run()
				return run
			}
			compare(b, "thousand", check(1000), "hundred", check(100))
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// writeList makes a folder a project with these Claude Code rules, by action.
func writeList(b *testing.B, project string, rules map[string][]string) {
	dir := filepath.Join(project, ".claude")
	text, err := json.Marshal(map[string]any{"permissions": rules})
	if err := errors.Join(err, os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "settings.json"), text, 0o600)); err != nil {
		b.Fatal(err)
	}
}
