//go:build unix

package results

import "syscall"

// mayWrite opens nothing: closing a file drops the process's locks on it.
func mayWrite(path string) bool {
	const write = 2
	return syscall.Access(path, write) == nil
}
