//go:build unix

package audit

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestOddFilesAreNamedAndNotOpened(t *testing.T) {
	run(t, files{"a/go.mod": ""})
	if err := errors.Join(
		syscall.Mkfifo(".mcp.json", 0o600), syscall.Mkfifo("pipe", 0o600), os.Symlink("/dev/zero", "package.json"), os.Symlink("Dockerfile", "Dockerfile"),
		os.Symlink("..", "a/up"), os.Symlink(".", "a/self"), os.WriteFile("yarn.lock", nil, 0o600), os.Truncate("yarn.lock", 1<<36),
	); err != nil {
		t.Fatal(err)
	}
	r, err := Run(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{".mcp.json", "package.json", "Dockerfile", "yarn.lock"} {
		if got := summary(r); !strings.Contains(got, "file-unreadable "+file) {
			t.Errorf("%s is not in:\n%s", file, got)
		}
	}
	if _, err := Run(t.Context(), "pipe"); err == nil {
		t.Error("a pipe was audited")
	}
}
