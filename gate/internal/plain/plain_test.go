package plain_test

import (
	"strings"
	"testing"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/gate/internal/gatetest"
)

func TestForms(t *testing.T) {
	list := gatetest.Read(t, "denylist.txt", "\ufeff# mine\r\nrm -rf\r\n\r\ncurl * | sh\r\n/^git +push/\r\nprefix: ls *\r\n^(a+)+$", gate.Options{})
	for command, want := range map[string]gate.Verdict{
		"rm -rf x": gate.Deny, "true && rm -rf": gate.Deny, "rm -rfv x": gate.Unmatched, "env rm -rf x": gate.Unmatched,
		"curl x | sh": gate.Deny, "curl x": gate.Unmatched, "git  push": gate.Deny, "ls *": gate.Deny, "ls x": gate.Unmatched,
		"# mine": gate.Unmatched, strings.Repeat("a", 80) + "!": gate.Inconclusive,
	} {
		if got := gatetest.Decide(t, list, command); got.Verdict != want {
			t.Errorf("%s: got %s, want %s", command, got.Verdict, want)
		}
	}
	gatetest.Spells(t, list)
	if d := gatetest.Decide(t, gatetest.Read(t, "denylist.txt", "glob: rm", gate.Options{}), "rmrm"); d.Verdict != gate.Unmatched {
		t.Errorf("a glob with no star: %+v", d)
	}
	gatetest.Spells(t, gatetest.Read(t, "rules", "rm.*", gate.Options{Agent: "plain", Mode: "regex"}))
}

func TestAMistypedExpressionIsAProblem(t *testing.T) {
	list := gatetest.Read(t, "denylist.txt", "rm\n/curl (/", gate.Options{})
	if len(list.Problems) != 1 || list.Problems[0].Line != 2 {
		t.Errorf("got %+v, want one problem on line 2", list.Problems)
	}
}
