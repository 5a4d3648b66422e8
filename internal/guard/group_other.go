//go:build !unix

package guard

import "os/exec"

// runAsGroup has no process groups to work with here.
func runAsGroup(cmd *exec.Cmd) error { return cmd.Run() }
