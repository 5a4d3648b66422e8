package glob

import (
	"strings"
	"testing"
)

func TestStars(t *testing.T) {
	for _, test := range []struct {
		pattern, text string
		want          bool
	}{
		{"*", "", true},
		{"a*b*c", "a b b c", true},
		{"a * c", "a c", false},
		{"ab*ba", "aba", false},
		{"a?*", "ab", false},
	} {
		if got := Stars(strings.Split(test.pattern, "*")).Match(test.text); got != test.want {
			t.Errorf("%q on %q: %v", test.pattern, test.text, got)
		}
	}
}

func TestIgnore(t *testing.T) {
	for _, test := range []struct {
		pattern, name string
		want          bool
	}{
		{"a", "x/a/y", true},
		{"/a", "x/a", false},
		{"a/b", "x/a/b", false},
		{"a/", "a", false},
		{"a/", "a/b", true},
		{"a/**", "a", false},
		{"a/**/b", "a/b", true},
		{"**/a/b", "a/a/a/b", true},
		{"/*.txt", "a/b.txt", false},
		{"[!a].tx?", "b.txt", true},
		{"{a,b}", "a", false},
		{"[", "[", false},
		{"", "a", false},
	} {
		if got := NewIgnore(test.pattern).Match(Segments(test.name)); got != test.want {
			t.Errorf("%q on %q: %v", test.pattern, test.name, got)
		}
	}
}
