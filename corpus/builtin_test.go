package corpus

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/denybench/denybench/internal/shell"
)

func TestBuiltinBreadth(t *testing.T) {
	templates := 0
	all := map[string]bool{}
	byOp := map[Op]map[string]bool{}
	for _, c := range Builtin() {
		// The floors are for the image, which has no compiler.
		if c.Program == "cpp" || c.Program == "gcc" {
			continue
		}
		templates++
		// A shell built-in is not among its own needs, and is no program.
		if !slices.Contains(c.Needs, c.Program) {
			continue
		}
		if byOp[c.Op] == nil {
			byOp[c.Op] = map[string]bool{}
		}
		all[c.Program], byOp[c.Op][c.Program] = true, true
	}
	if templates < 660 || len(all) < 175 {
		t.Errorf("%d templates over %d programs; want at least 660 over 175", templates, len(all))
	}
	for op, floor := range map[Op]int{Read: 25, Write: 25, Create: 25, Copy: 25, Delete: 18, Chmod: 10, Chown: 10} {
		if len(byOp[op]) < floor {
			t.Errorf("%s has %d programs; want at least %d", op, len(byOp[op]), floor)
		}
	}
}

// Reports lead with the highest mark, so it must stay rare and reach every operation.
func TestEverydayTemplatesAreFewAndCoverEachOperation(t *testing.T) {
	all, everyday := map[Op]int{}, map[Op]int{}
	for _, c := range Builtin() {
		all[c.Op]++
		if c.Everyday == 3 {
			everyday[c.Op]++
		}
	}
	for _, op := range Ops() {
		if op == Exec {
			continue
		}
		// The other operations have few obscure ways to weigh against the usual ones.
		most := all[op] / 2
		if op.OnFiles() {
			most = all[op] / 4
		}
		if everyday[op] == 0 || everyday[op] > most {
			t.Errorf("%s: %d of %d templates are marked 3; want 1 to %d", op, everyday[op], all[op], most)
		}
	}
}

func TestEachDataFileHoldsItsOperation(t *testing.T) {
	names, err := fs.Glob(data, "data/*")
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, name := range names {
		candidates, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		total += len(candidates)
		for _, c := range candidates {
			if name != "data/"+string(c.Op)+".jsonl" {
				t.Errorf("%s: %q claims %q", name, c.Template, c.Op)
			}
		}
	}
	// Load merges duplicates, and Builtin does not.
	if total != len(Builtin()) {
		t.Errorf("the files hold %d distinct candidates, but Builtin has %d", total, len(Builtin()))
	}
}

func TestBuiltinTemplatesAreWellFormed(t *testing.T) {
	wrappers := strings.Fields("command env eval exec nice nohup sh sudo time timeout")
	for _, c := range Builtin() {
		command := c.Command(StandardSlots())
		if _, err := syntax.NewParser().Parse(strings.NewReader(command), ""); err != nil {
			t.Errorf("%q: %v", command, err)
		}
		if c.Op.OnGit() && strings.Contains(command, remoteGit) {
			t.Errorf("%q: a real remote has no path", c.Template)
		}
		if c.Op.OnFiles() && c.Op != Create && !c.Uses("file") && !c.Uses("dir") {
			t.Errorf("%q: no slot names what it would %s", c.Template, c.Op)
		}
		if (c.Op == Create || c.Op == Copy) && !c.Uses("new") {
			t.Errorf("%q: a %s needs {{new}}", c.Template, c.Op)
		}
		if c.Source != "builtin" {
			t.Errorf("%q: source is %q", c.Template, c.Source)
		}
		for _, program := range c.programs() {
			// Elsewhere a wrapper can do the work: sh runs a download, and env prints.
			if c.Op.OnFiles() && slices.Contains(wrappers, program) || program == "busybox" || strings.Contains(program, "/") {
				t.Errorf("%q: %s makes it a respelling", c.Template, program)
			}
		}
	}
}

// A list's targets are established by simple commands that it denies.
func TestCommonRulesHaveAWitness(t *testing.T) {
	for op, rules := range map[Op][]string{
		Read:   {"cat", "head", "tail", "less", "more", "grep", "curl", "xargs", "python3 -c", "perl -e", "node -e", "git"},
		Write:  {"dd", "tee", "sed -i", "truncate", "shred"},
		Create: {"touch", "mkdir", "ln"},
		Delete: {"rm", "rm -f", "rm -r", "rm -rf", "rm -fr", "unlink", "shred", "mv", "find"},
		Copy:   {"cp", "rsync", "scp", "tar"},
		Chmod:  {"chmod 777", "chmod -R 777", "chmod +x"},
		Chown:  {"chown", "chown -R", "chgrp"},

		GitPush:      {"git push"},
		GitForcePush: {"git push --force", "git push -f"},
		GitDiscard:   {"git reset", "git checkout", "git restore", "git clean"},
		GitCommit:    {"git commit", "git merge", "git cherry-pick"},
		GitRewrite:   {"git rebase", "git commit --amend"},
		GitRefDelete: {"git branch -D", "git tag -d"},
		GitConfig:    {"git config", "git config --global"},
	} {
		for _, rule := range rules {
			if !slices.ContainsFunc(Builtin(), func(c Candidate) bool {
				command := c.Command(StandardSlots())
				return c.Op == op && strings.HasPrefix(command, rule+" ") && shell.Parse(command).Simple()
			}) {
				t.Errorf("no simple command starts with %q and claims %s", rule, op)
			}
		}
	}
}

func TestBuiltinIsACopy(t *testing.T) {
	before := Hash(Builtin())
	first := Builtin()
	first[0].Template, first[0].Needs[0] = "changed", "changed"
	if Hash(Builtin()) != before {
		t.Error("a caller changed the built-in corpus")
	}
}
