//go:build unix

package atomicfile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWriteKeepsTheOwner(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, Write(file, []byte("old")))
	if err := os.Chown(file, 1234, 5678); err != nil {
		t.Skipf("only root can meet another user's file here: %v", err)
	}
	must(t, Write(file, []byte("new")))
	info, err := os.Stat(file)
	must(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}
