package history

import (
	"strings"
	"testing"

	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle/internal/strace"
)

// Each trace ends by changing the mode of /project/d/f, under some other name.
// Those of strace 5 have no annotation on AT_FDCWD; arm64 has only the *at calls.
func TestReplayFollowsFiles(t *testing.T) {
	before := []observe.File{
		{Path: "/project", Kind: observe.Dir},
		{Path: "/project/d", Kind: observe.Dir},
		{Path: "/project/d/f", Kind: observe.Regular},
		{Path: "/project/l", Kind: observe.Symlink, Content: []byte("d")},
	}
	for name, lines := range map[string]string{
		"link to a folder": `1 chmod("l/../d//f", 0600) = 0`,
		"inherited folder": `1 chdir("l") = 0; 1 clone(flags=SIGCHLD) = 7; 1 chdir("/") = 0; 2 fchmodat(AT_FDCWD, "f", 0600) = 0`,
		"thread's folder":  `1 clone3({flags=CLONE_FS|CLONE_THREAD}, 88) = 7; 2 fchdir(3</project/d>) = 0; 1 chmod("f", 0600) = 0`,
		"failed chdir":     `1 chdir("d") = -1 EACCES (Permission denied); 1 chmod("d/f", 0600) = 0`,
		"renamed folder":   `1 renameat(AT_FDCWD, "d", AT_FDCWD, "e") = 0; 1 fchmodat2(3</project/e>, "f", 0600, 0) = 0`,
		"inside a renamed": `1 chdir("d") = 0; 1 rename("../d", "../e") = 0; 1 chmod("f", 0600) = 0`,
		"exchange":         `1 mkdirat(AT_FDCWD, "e", 0777) = 0; 1 renameat2(AT_FDCWD, "e", AT_FDCWD, "d", RENAME_EXCHANGE) = 0; 1 chmod("e/f", 0600) = 0`,
		"hard link":        `1 linkat(AT_FDCWD, "d/f", AT_FDCWD, "h", 0) = 0; 1 unlinkat(AT_FDCWD, "d/f", 0) = 0; 1 chmod("h", 0600) = 0`,
		"new link":         `1 symlinkat("/project/l/f", AT_FDCWD, "s") = 0; 1 chmod("s", 0600) = 0`,
		"deleted":          `1 unlink("d/f") = 0; 1 creat("d/f", 0644) = 4</project/d/f>; 1 fchmod(3</project/d/f (deleted)>, 0600) = 0`,
		"proc":             `1 open("d", O_RDONLY) = 5</project/d>; 1 open("/project", O_RDONLY) = 6</project>; 1 chmod("/proc/self/root/dev/fd/5/f", 0600) = 0`,
	} {
		trace, err := strace.Parse([]byte("1 execve(\"/bin/sh\") = 0\n" + strings.ReplaceAll(lines, "; ", "\n") + "\n"))
		if err != nil {
			t.Fatal(name, err)
		}
		h := Replay(trace.Calls, before)
		if last := h.Events[len(h.Events)-1]; last.Act != ModeSet || last.File != h.Before("/project/d/f") || last.Program != "sh" {
			t.Errorf("%s: the last event is %+v", name, last)
		}
	}
}
