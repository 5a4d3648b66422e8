//go:build !unix

package guard

import "os/exec"

// endWithChildren has no process groups to work with here.
func endWithChildren(*exec.Cmd) {}
