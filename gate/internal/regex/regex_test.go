package regex

import (
	"slices"
	"strings"
	"testing"
)

func TestJS(t *testing.T) {
	for _, c := range []struct {
		pattern, flags, text string
		want                 bool
	}{
		{`^git (?!status)`, "", "git push", true},
		{`^git (?!status)`, "", "git status", false},
		{`^sudo`, "i", "SUDO ls", true},
		{`a.b`, "", "a\nb", false},
		{`a.[.]b`, "s", "a\n.b", true},
		{`b`, "y", "ab", false},
	} {
		re, err := JS(c.pattern, c.flags)
		if err != nil {
			t.Fatal(err)
		}
		if got, known := re.Match(c.text); got != c.want || !known {
			t.Errorf("/%s/%s on %q: %t, known: %t", c.pattern, c.flags, c.text, got, known)
		}
	}
	if _, err := JS(`(?i)rm`, ""); err == nil {
		t.Error("JavaScript has no (?i)")
	}
}

func TestBacktrackingIsUnknownNotAMiss(t *testing.T) {
	re, err := JS(`^(a+)+$`, "")
	if err != nil {
		t.Fatal(err)
	}
	if _, known := re.Match(strings.Repeat("a", 80) + "!"); known {
		t.Error("the search was said to have ended")
	}
}

func TestShapes(t *testing.T) {
	for pattern, want := range map[string][]string{
		`^rm\s+-rf\b`:         {"rm -rf *"},
		`^curl(\s.*)?$`:       {"curl *"},
		`^git (push|reset)$`:  {"git push", "git reset"},
		`curl.*\|\s*sh`:       {"curl*| sh*"},
		`^git (?!status)\w+$`: {"git *"},
		`(`:                   nil,
	} {
		if got := Shapes(pattern); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
	if got := Shapes(Spell("a.b * c *")); !slices.Equal(got, []string{"a.b * c *"}) {
		t.Errorf("got %q", got)
	}
}
