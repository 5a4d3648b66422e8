//go:build unix

package guard

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes a time-out end the guard's whole process group.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
