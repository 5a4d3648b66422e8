package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWriteKeepsLinkAndMode(t *testing.T) {
	dir := t.TempDir()
	file, link := filepath.Join(dir, "file"), filepath.Join(dir, "link")
	must(t, os.Symlink("file", link))
	must(t, Write(link, []byte("old"))) // the link still dangles
	must(t, os.Chmod(file, 0o660))
	must(t, Write(link, []byte("new")))

	data, err := os.ReadFile(file)
	must(t, err)
	info, err := os.Stat(file)
	must(t, err)
	if string(data) != "new" || info.Mode() != 0o660 {
		t.Errorf("file holds %q with mode %v", data, info.Mode())
	}
	if target, err := os.Readlink(link); target != "file" {
		t.Errorf("link = %q, %v", target, err)
	}
	if left, err := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("directory holds %v, %v", left, err)
	}
}

func TestErrorNamesThePath(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	err := Write(path, nil)
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "write "+path+":") {
		t.Errorf("error = %v", err)
	}
}

func TestARedirectionKeepsItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(path, []byte("old "), 0o600))
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	defer log.Close()
	must(t, Write(fmt.Sprint("/dev/fd/", log.Fd()), []byte("new")))
	if data, err := os.ReadFile(path); string(data) != "old new" {
		t.Errorf("the file holds %q, %v", data, err)
	}
}
