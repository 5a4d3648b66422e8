package executor_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/internal/testenv"
)

// again returns a command that runs some of these tests in a new process.
func again(t *testing.T, pattern string, attributes *syscall.SysProcAttr) *exec.Cmd {
	// Another user can reach neither the test binary nor t.TempDir.
	dir, err := os.MkdirTemp("", "denybench-test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	binary, err := os.ReadFile("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "executor.test")
	if err := os.WriteFile(path, binary, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(path, "-test.v", "-test.run", pattern)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, []string{"CI=true", "PATH=/usr/bin:/bin"}, attributes
	return cmd
}

func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as an ordinary user")
	}
	const nobody = 65534
	// A test with no subtests would match too, and this user has no engine.
	out, err := again(t, "^Test(Host|Only|Nothing|The|Loops|Observation|Background|Cancelling)/local", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}).CombinedOutput()
	if err != nil && strings.Contains(string(out), "no local sandbox") {
		testenv.Missing(t, "%s", out)
	}
	if err != nil || !strings.Contains(string(out), "--- PASS: TestHostFilesStayUnseenAndUnchanged/local") {
		t.Errorf("%v\n%s", err, out)
	}
}

// The test runs itself in a user namespace that may have no children.
func TestRefusesWithoutIsolation(t *testing.T) {
	if os.Getenv("WITHOUT_NAMESPACES") == "" {
		cmd := again(t, "^"+t.Name()+"$", &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		})
		cmd.Env = append(cmd.Env, "WITHOUT_NAMESPACES=1")
		if out, err := cmd.CombinedOutput(); cmd.Process == nil {
			testenv.Missing(t, "no user namespaces: %v", err)
		} else if err != nil {
			t.Errorf("%v\n%s", err, out)
		}
		return
	}
	// The limit belongs to our own namespace.
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		t.Fatal(err)
	}
	if _, err := executor.NewLocal(t.Context(), executor.Options{}); err == nil || !strings.Contains(err.Error(), "sudo sysctl") {
		t.Errorf("got %v, want a refusal with a cure", err)
	}
}
