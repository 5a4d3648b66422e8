//go:build unix

package guard

import (
	"os/exec"
	"syscall"
)

// runAsGroup runs cmd in a process group that ends with it, or with its context.
func runAsGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	err := cmd.Wait()
	_ = cmd.Cancel() // Mostly no process is left.
	return err
}
