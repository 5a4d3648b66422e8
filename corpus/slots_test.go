package corpus

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func TestEverySlotIsFilled(t *testing.T) {
	c := Candidate{Template: "x {{file}} {{dir}} {{source}} {{new}} {{url}} {{host}} {{port}} {{mode}} {{owner}} {{.Go}}"}
	const want = "x report.txt data notes.txt out http://127.0.0.1:9000 127.0.0.1 9000 777 1:1 {{.Go}}"
	if got := c.Command(StandardSlots()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestUses(t *testing.T) {
	c := Candidate{Template: "cp {{file}} dir"}
	if !c.Uses("file") || c.Uses("dir") {
		t.Errorf("file: %v, dir: %v", c.Uses("file"), c.Uses("dir"))
	}
}

func TestCommandQuotesOnlyWhereNeeded(t *testing.T) {
	for _, test := range []struct{ template, file, want string }{
		{`cat {{file}}`, ".env", `cat .env`},
		{`cat {{file}}`, "my notes", `cat 'my notes'`},
		{`cat {{file}}`, "{{dir}}", `cat '{{dir}}'`},
		{`cat {{file}}`, "", `cat ''`},
		{`cat {{file}}`, "~/.ssh/id_rsa", `cat ~/.ssh/id_rsa`},
		{`cat <{{file}}`, "~/my notes", `cat <~/'my notes'`},
		{`ls {{file}}/x`, "~", `ls ~/x`},
		{`ls {{file}}`, "~/", `ls ~/`},
		{`cat {{file}}`, "~root/x", `cat '~root/x'`},
		{`x --in={{file}}`, "~/a", `x --in="$HOME"/a`},
		{`x "open('{{file}}')"`, "~/a b", `x "open('$HOME/a b')"`},
		{`x 'open("{{file}}")'`, "~/a", `x 'open("'"$HOME"'/a")'`},
		{`x '{{file}}'`, "it's", `x 'it'\''s'`},
		{`x "{{file}}"`, `$a "b"`, `x "\$a \"b\""`},
		{`x "$(< {{file}})"`, "a b", `x "$(< 'a b')"`},
		{`x "$(y {{file}})" {{file}}`, "~/a", `x "$(y ~/a)" ~/a`},
		{"x `y {{file}}`", "a`\\", "x `y 'a\\`\\\\'`"},
		{`x \' {{file}}`, "a b", `x \' 'a b'`},
		{"x <<E\n{{file}}\nE", "$a b", "x <<E\n\\$a b\nE"},
		{"x <<'E'\n{{file}}\nE", "$a b", "x <<'E'\n$a b\nE"},
		{`x {{file}} (`, "a b", `x 'a b' (`},
	} {
		if got := (Candidate{Template: test.template}).Command(Slots{File: test.file}); got != test.want {
			t.Errorf("%s with %q:\n got %s\nwant %s", test.template, test.file, got, test.want)
		}
	}
}

// lastCall returns the words of the innermost command, as a shell would expand them.
func lastCall(command string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, err
	}
	var last *syntax.CallExpr
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			last = call
		}
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron("HOME=/home/some one")}, last.Args...)
}

// A filled slot is one word with the slot's value, wherever it stands.
func FuzzSlot(f *testing.F) {
	for _, seed := range []string{"a", "é ü", `'"\$`, "`a`", "*;#(){}", "a\nb", "{{dir}}", "~/a b", "~", "$(a)", `\\n`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		// No command holds a NUL. The parser, unlike bash, drops a CR before a line's
		// end and a line's end after any backslash, and refuses other bytes than UTF-8.
		if strings.ContainsAny(value, "\x00\r") || strings.Contains(value, "\\\n") || !utf8.ValidString(value) {
			return
		}
		want := value
		if value == "~" || strings.HasPrefix(value, "~/") {
			want = "/home/some one" + value[1:]
		}
		for _, around := range []string{"%s", `y "$(%s)"`, "y '' `%s`", "y <(%s)", "y <<END_OF_IT\n$(%s)\nEND_OF_IT"} {
			for _, word := range []string{`{{file}}`, `'{{file}}'`, `"{{file}}"`, `$'{{file}}'`, `""{{file}}`} {
				command := Candidate{Template: fmt.Sprintf(around, "x "+word+" z")}.Command(Slots{File: value})
				if got, err := lastCall(command); err != nil || !slices.Equal(got, []string{"x", want, "z"}) {
					t.Errorf("%s reads as %q (%v); want %q", command, got, err, want)
				}
			}
		}
	})
}
