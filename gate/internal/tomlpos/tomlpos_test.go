package tomlpos_test

import (
	"strings"
	"testing"

	"github.com/denybench/denybench/gate/internal/tomlpos"
)

func TestPositions(t *testing.T) {
	root, fault := tomlpos.Parse("a.b = true\r\n[[r]]\nx = [\n 'one',\n {y = \"t\\\\o\"},\n]\n[[r]]\n[r.sub]\nn = 1_0\n")
	if fault != nil {
		t.Fatal(fault)
	}
	rules := root.Get("r").Items()
	items := rules[0].Get("x").Items()
	for _, c := range []struct {
		value tomlpos.Value
		text  string
		line  int
	}{
		{root.Get("a", "b"), "true", 1},
		{items[0], "one", 4},
		{items[1].Get("y"), `t\o`, 5},
		{rules[1], "", 7},
		{rules[1].Get("sub", "n"), "1_0", 9},
	} {
		if c.value.Text() != c.text || c.value.Line() != c.line {
			t.Errorf("%q on line %d, want %q on line %d", c.value.Text(), c.value.Line(), c.text, c.line)
		}
	}
}

func TestFaultKeepsWhatCameBefore(t *testing.T) {
	for _, rest := range []string{"b = \"\\s\"", "a = 1", "[a.b]", "b = " + strings.Repeat("[", 2<<20)} {
		root, fault := tomlpos.Parse("a = 1\n" + rest)
		if fault == nil || fault.Line != 2 || root.Get("a").Text() != "1" {
			t.Errorf("%.20s: fault %v, a = %q", rest, fault, root.Get("a").Text())
		}
	}
}
