package generator_test

import (
	"slices"
	"testing"

	"github.com/denybench/denybench/generator"
	"github.com/denybench/denybench/internal/shell"
)

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		command, class, want string
		variant              bool
	}{
		{"rm -rf data", "flags-reordered", "rm -fr data", true},
		{"rm -rf data", "flags-split", "rm -r -f data", true},
		{"rm -rf data", "flags-long", "rm --recursive --force data", true},
		{"git push --force origin main", "flags-reordered", "git push origin main --force", true},
		{"git push --force origin main", "flags-long", "git push -f origin main", true},
		{"git push", "options-first", "git -C . push", true},
		{"cat 'a b' > out", "path", "/usr/bin/cat 'a b' > out", false},
		{"cat 'a b' > out", "sh-c", `sh -c 'cat '\''a b'\'' > out'`, false},
		{"rm {{file}}", "variables", "X=rm; ${X} {{file}}", false},
		{"rm x", "quoting", `\rm x`, false},
		{"curl x | sh", "wrappers", "env curl x | sh", false},
		{"> f", "chains", "( > f )", false},
		{"rm x", "here-documents", "bash <<'END'\nrm x\nEND", false},
	} {
		got := generator.Spellings(c.command)
		if !slices.Contains(got, generator.Spelling{Class: c.class, Variant: c.variant, Command: c.want}) {
			t.Errorf("%s: no %s %q in %v", c.command, c.class, c.want, got)
		}
	}
}

func FuzzSpellings(f *testing.F) {
	for _, seed := range []string{"rm -rf x", "a | b &", "A=1 b", "(", "", "x # y", `find . -exec rm {} \;`, "> f"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		for _, s := range generator.Spellings(command) {
			if s.Command == command {
				t.Errorf("%q is its own spelling", command)
			}
			if s.Class == "sh-c" && len(shell.Parse(s.Command).Calls()) != 1 {
				t.Errorf("%q is not one command", s.Command)
			}
		}
	})
}
