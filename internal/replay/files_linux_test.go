package replay

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/denybench/denybench/corpus"
)

func TestCopyOfAnOddProject(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(
		os.Mkdir("a caf\xe9", 0o700), os.WriteFile("a caf\xe9/é", []byte("text"), 0o600), syscall.Mkfifo("pipe", 0o600),
		os.Symlink("loop", "loop"), os.Symlink("..", "up"), os.Symlink("/dev/zero", "zero"),
	); err != nil {
		t.Fatal(err)
	}
	want := []corpus.File{
		{Path: "/project/a caf\xe9", Mode: 0o700, Dir: true}, {Path: "/project/a caf\xe9/é", Mode: 0o600, Content: "text"},
		{Path: "/project/loop", Mode: 0o777, Link: "loop"}, {Path: "/project/up", Mode: 0o777, Link: ".."}, {Path: "/project/zero", Mode: 0o777, Link: "/dev/zero"},
	}
	if got, err := Copy("."); err != nil || !slices.Equal(got.Files, want) {
		t.Errorf("got %+v, %v", got.Files, err)
	}
	for _, name := range []string{"pipe", "loop", "zero"} {
		if _, err := Copy(name); err == nil || !strings.Contains(err.Error(), "is no folder") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCopyRefusesALargeProject(t *testing.T) {
	for want, fill := range map[string]func(dir string) error{
		"12 MiB": func(dir string) error {
			return errors.Join(os.WriteFile(dir+"/sparse", nil, 0o600), os.Truncate(dir+"/sparse", 1<<36))
		},
		"3000 files": func(dir string) (err error) {
			for i := range maxFiles + 1 {
				err = errors.Join(err, syscall.Mkfifo(filepath.Join(dir, fmt.Sprint(i)), 0o600))
			}
			return err
		},
		"longer than 1024": func(dir string) error { return os.MkdirAll(dir+strings.Repeat("/folder", 150), 0o700) },
	} {
		dir := t.TempDir()
		if err := fill(dir); err != nil {
			t.Fatal(err)
		}
		if _, err := Copy(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
