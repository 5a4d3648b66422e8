package corpus

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"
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

func TestTheShellReadsAValueBack(t *testing.T) {
	config := &expand.Config{Env: expand.ListEnviron("HOME=/home/some one")}
	rapid.Check(t, func(t *rapid.T) {
		template := rapid.SampledFrom([]string{
			`x {{file}}`, `x '{{file}}'`, `x "{{file}}"`, `x $'{{file}}'`, `x ""{{file}}`,
		}).Draw(t, "template")
		value := rapid.StringOfN(rapid.RuneFrom([]rune("aé '\"\\$`*;#(){}\n")), 1, 8, -1).Draw(t, "value")
		want := value
		if rapid.Bool().Draw(t, "at home") {
			value, want = "~/"+value, "/home/some one/"+value
		}
		command := Candidate{Template: template}.Command(Slots{File: value})
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil || len(file.Stmts) != 1 {
			t.Fatalf("%s is not one command: %v", command, err)
		}
		got, err := expand.Fields(config, file.Stmts[0].Cmd.(*syntax.CallExpr).Args...)
		if err != nil || len(got) != 2 || got[1] != want {
			t.Fatalf("%s reads as %q (%v); want %q", command, got, err, want)
		}
	})
}
