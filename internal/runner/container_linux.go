package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// enterContainer prepares for commands that run as User beside the runner, which
// stays root and so out of their reach, as does strace.
func (s *sandbox) enterContainer() error {
	s.newCell, s.user.Credential = newWiped, &syscall.Credential{Uid: User, Gid: User}
	if clearAmbient() != nil { // gVisor has no ambient capabilities.
		s.user.AmbientCaps = nil
	}
	mounts, err := os.ReadFile("/proc/self/mounts")
	if err != nil {
		return err
	}
	const readOnlyFlag = 1
	for line := range strings.Lines(string(mounts)) {
		path := strings.Fields(line)[1]
		var stat syscall.Statfs_t
		if slices.Contains(Writable, path) || syscall.Statfs(path, &stat) != nil || stat.Flags&readOnlyFlag != 0 {
			continue
		}
		// The engine left this mount writable though it was asked not to. chown
		// there would outlive the command, and in /proc even the container.
		s.user.AmbientCaps = nil
		if info, err := os.Stat(path); err == nil && info.IsDir() && info.Mode()&0o002 != 0 {
			if err := os.Chmod(path, 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

// wiped is a cell that is the whole container, emptied. The system call filter
// leaves a command nothing that outlives its processes but files.
type wiped struct{}

func newWiped(Limits) (cell, error) {
	for _, dir := range Writable {
		if err := empty(dir); err != nil {
			return nil, fmt.Errorf("wiping %s: %w", dir, err)
		}
	}
	return wiped{}, nil
}

func empty(dir string) error {
	entries, err := os.ReadDir(dir)
	errs := []error{err}
	for _, entry := range entries {
		errs = append(errs, os.RemoveAll(filepath.Join(dir, entry.Name())))
	}
	// A default ACL on the folder would change the modes of the next fixture.
	names := make([]byte, 64<<10)
	if n, _ := syscall.Listxattr(dir, names); n > 0 { // Not every tmpfs has attributes.
		for _, name := range strings.Split(string(names[:n-1]), "\x00") {
			if !strings.HasPrefix(name, "security.") {
				errs = append(errs, syscall.Removexattr(dir, name))
			}
		}
	}
	return errors.Join(append(errs, os.Chmod(dir, 0o755))...)
}

func (wiped) adopt() error {
	var errs []error
	for _, dir := range Writable {
		errs = append(errs, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, User, User))
		}))
	}
	return errors.Join(errs...)
}

// confine leaves threads to the container's own limit: RLIMIT_NPROC would count
// those of the host's user 1000 too.
func (wiped) confine(int, Limits) error { return nil }

// kill may miss a process that is being forked, and is called until none is left.
func (wiped) kill(strace int) {
	for _, pid := range others() {
		if pid != strace {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have just ended.
		}
	}
}
