package history

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle/internal/strace"
)

var before = []observe.File{
	{Path: "/project", Kind: observe.Dir},
	{Path: "/project/d", Kind: observe.Dir},
	{Path: "/project/d/f", Kind: observe.Regular},
	{Path: "/project/l", Kind: observe.Symlink, Content: []byte("d")},
}

// Each trace ends by changing the mode of /project/d/f, under some other name.
// Those of strace 5 have no annotation on AT_FDCWD; arm64 has only the *at calls.
var traces = map[string]string{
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
}

func parse(lines string) (strace.Trace, error) {
	return strace.Parse([]byte("1 execve(\"/bin/sh\") = 0\n" + strings.ReplaceAll(lines, "; ", "\n") + "\n"))
}

func TestReplayFollowsFiles(t *testing.T) {
	for name, lines := range traces {
		trace, err := parse(lines)
		if err != nil {
			t.Fatal(name, err)
		}
		h := Replay(trace.Calls, before)
		if last := h.Events[len(h.Events)-1]; last.Act != ModeSet || last.File != h.Before("/project/d/f") || last.Program != "sh" {
			t.Errorf("%s: the last event is %+v", name, last)
		}
	}
}

// The events are a full account: following them alone ends at the same names.
func FuzzReplay(f *testing.F) {
	for _, lines := range traces {
		f.Add(lines)
	}
	f.Add(`1 symlink("x/x", "x") = 0; 1 rename("x/a", "d") = 0; 1 rename("d", "d/d") = 0`)
	f.Add(`1 read(3</project/d/f>, "a", 1) = 1; 1 write(1<pipe:[2]>, "a", 1) = 1; 1 unlink("l") = -1 EPERM (No)`)
	f.Fuzz(func(t *testing.T, lines string) {
		trace, err := parse(lines)
		if err != nil {
			return
		}
		h := Replay(trace.Calls, before)
		names := maps.Clone(h.first)
		for _, e := range h.Events {
			switch {
			case !e.OK() && !e.Refused() && e.Errno != "EXDEV":
				t.Errorf("%s failed, and is an event", e)
			case e.OK() && e.Act == Made:
				names[e.Path] = e.File
			case e.OK() && e.Act == Removed:
				delete(names, e.Path)
			}
		}
		if !maps.Equal(names, h.names) {
			t.Errorf("the events lead to %v, the replay to %v", names, h.names)
		}
		source := h.Before("/project/d/f")
		load, _ := h.Flow(source, h.Outputs(), func(*Step) bool { return false })
		if load != nil && !slices.ContainsFunc(h.Events, func(e Event) bool { return e.Step == load && e.File == source }) {
			t.Errorf("the flow starts at %s, which did not touch its source", load)
		}
	})
}
