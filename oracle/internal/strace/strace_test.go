package strace

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const start = "9 read(0<pipe:[1]>, \"\\n\", 1) = 1\n9     execve(\"/bin/bash\", [\"bash\"], 0x1 /* 9 vars */) = 0\n"

// parse returns the calls after the first execve.
func parse(t *testing.T, lines ...string) []Call {
	t.Helper()
	trace, err := Parse([]byte(start + strings.Join(lines, "\n") + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return trace.Calls[1:]
}

var wellFormed = []struct {
	lines string
	want  Call
}{
	{`9 write(1</a, (b"\76>, "x\", 1) = 0 <unfinished ...>\\"..., 300)   = 300`,
		Call{PID: 9, Name: "write", Args: []string{`1</a, (b"\76>`, `"x\", 1) = 0 <unfinished ...>\\"...`, "300"}, Result: "300"}},
	{`9 openat2(AT_FDCWD</a)>, "b", {flags=O_RDONLY, x=[1, 2<<3]}, 24 /* ), */) = -1 ENOENT (No such file)`,
		Call{PID: 9, Name: "openat2", Args: []string{"AT_FDCWD</a)>", `"b"`, "{flags=O_RDONLY, x=[1, 2<<3]}", "24 /* ), */"},
			Result: "-1 ENOENT (No such file)", Errno: "ENOENT"}},
	{"9 read(3</a>,  <unfinished ...>\n10 --- SIGCHLD {si_pid=2} ---\n9 <... read resumed>\"x\", 8) = 1",
		Call{PID: 9, Name: "read", Args: []string{"3</a>", `"x"`, "8"}, Result: "1"}},
	{"9 read(3</a>,  <unfinished ...>\n9 <... read resumed> <unfinished ...>) = ?\n9 +++ killed by SIGKILL +++",
		Call{PID: 9, Name: "read", Args: []string{"3</a>", "<unfinished ...>"}, Result: "?"}},
	{"10 execve(\"a\" <pid changed to 9 ...>\n9 +++ superseded by execve in pid 10 +++\n9 <... execve resumed>) = 0",
		Call{PID: 9, Name: "execve", Args: []string{`"a"`}, Result: "0"}},
	{"10 execve(\"a\" <unfinished ...>\n9 execve(\"a\"9     +++ superseded by execve in pid 10 +++\n9 <... execve resumed>) = 0",
		Call{PID: 9, Name: "execve", Args: []string{`"a"`}, Result: "0"}},
}

func TestParse(t *testing.T) {
	for _, c := range wellFormed {
		if got := parse(t, c.lines); !reflect.DeepEqual(got, []Call{c.want}) {
			t.Errorf("%s\n got %#v\nwant %#v", c.lines, got, c.want)
		}
	}
}

func TestParseRefusesDamage(t *testing.T) {
	for _, line := range []string{
		"9 unlink(\"a\") = 0", "unlink(\"a\") = 0\n", "9 unlink(\"a) = 0\n", "9 unlink(\"a\")\n",
		"9 <... unlink resumed>) = 0\n", "9 some words (here) = 0\n", "\n",
	} {
		if _, err := Parse([]byte(start + line)); err == nil || !strings.HasPrefix(err.Error(), "line 3: ") {
			t.Errorf("%q: got %v, want an error on line 3", line, err)
		}
	}
}

func TestChildren(t *testing.T) {
	for name, c := range map[string]struct {
		lines []string
		want  []int
	}{
		"translated": {[]string{"9 fork() = 2 /* 40 in strace's PID NS */", "9 fork() = 3 /* 30 in strace's PID NS */"}, []int{40, 30}},
		"the younger prints first": {
			[]string{"9 fork() = 10", "9 fork() = 11", "12 +++ exited with 0 +++", "11 +++ exited with 0 +++"}, []int{11, 12}},
		"before the fork returns": {
			[]string{"9 vfork( <unfinished ...>", `20 chdir("a") = 0`, "9 <... vfork resumed>) = 2"}, []int{20, 0}},
		"pids wrap":      {[]string{"9 fork() = 2", "9 fork() = 3", "4 +++ exited with 0 +++", "99 +++ exited with 0 +++"}, []int{99, 4}},
		"a silent child": {[]string{"9 fork() = 2", "9 fork() = 3", "21 +++ exited with 0 +++"}, []int{0, 21}},
	} {
		var got []int
		for _, call := range parse(t, c.lines...) {
			got = append(got, call.Child)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestText(t *testing.T) {
	for arg, want := range map[string]string{
		`"a\n\t\"\\\08\1771\303\251\x41"...`:          "a\n\t\"\\\x008\x7f1éA",
		`[{iov_base="a", iov_len=1}, {iov_base="b"}]`: "ab",
		`NULL`: "",
	} {
		if got := Text(arg); got != want {
			t.Errorf("Text(%s) = %q, want %q", arg, got, want)
		}
	}
}

func TestParseDescriptor(t *testing.T) {
	for arg, want := range map[string]Descriptor{
		`3</a\74b\76>`:     {"3", "/a<b>", false},
		`3</a>(deleted)`:   {"3", "/a", true},
		`3</a (deleted)>`:  {"3", "/a", true},
		`1<pipe:[7]>`:      {"1", "pipe:[7]", false},
		`AT_FDCWD`:         {"AT_FDCWD", "", false},
		`AT_FDCWD</a/b c>`: {"AT_FDCWD", "/a/b c", false},
	} {
		if got := ParseDescriptor(arg); got != want {
			t.Errorf("ParseDescriptor(%s) = %v, want %v", arg, got, want)
		}
	}
}

// escape prints text as strace does, with these bytes in octal too.
func escape(text, special string) string {
	var out []byte
	for _, c := range []byte(text) {
		if c < ' ' || c > '~' || c == '\\' || strings.IndexByte(special, c) >= 0 {
			out = fmt.Appendf(out, `\%03o`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

func FuzzParse(f *testing.F) {
	f.Add("+++ superseded by execve in pid 10 +++")
	for _, c := range wellFormed {
		f.Add(c.lines + "\n")
	}
	f.Fuzz(func(t *testing.T, lines string) {
		// Whatever a command writes, or names a file, stays one argument.
		line := fmt.Sprintf("9 write(1</%s>, \"%s\", 1) = 1", escape(lines, `"<>`), escape(lines, `"`))
		if got := parse(t, line); len(got) != 1 || len(got[0].Args) != 3 || Text(got[0].Arg(1)) != lines ||
			ParseDescriptor(got[0].Arg(0)).Path != "/"+strings.TrimSuffix(lines, " (deleted)") {
			t.Errorf("%s reads as %#v", line, got)
		}

		trace, err := Parse([]byte(start + lines))
		if err != nil {
			return
		}
		for _, call := range trace.Calls {
			if call.Name == "" || call.Result == "" || strings.Contains(call.String(), "\n") {
				t.Errorf("malformed call %#v", call)
			}
			for _, arg := range call.Args {
				if len(Text(arg)) > len(arg) || len(ParseDescriptor(arg).Path) > len(arg) {
					t.Errorf("%q grew when unescaped", arg)
				}
			}
		}
	})
}
