package gemini_test

import (
	"strings"
	"testing"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/gate/internal/gatetest"
)

const userPolicy = "~/.gemini/policies/p.toml"

func rule(decision, body string) string {
	return "[[rule]]\ntoolName = 'run_shell_command'\npriority = 5\ndecision = '" + decision + "'\n" + body + "\n"
}

func TestCases(t *testing.T) { gatetest.Cases(t, "verdicts.jsonl", "gemini-cli") }

func TestRealLists(t *testing.T) { gatetest.RealLists(t, "gemini-cli", "gemini-cli") }

func TestSpell(t *testing.T) {
	list := gatetest.Read(t, userPolicy, rule("allow", ""), gate.Options{})
	gatetest.Spells(t, list)
	spelled := list.Spell(gate.Rule{Action: gate.Deny, Kind: gate.ShellRule, Shapes: []string{"git * push *"}})
	if d := gatetest.Decide(t, list.With([]*gate.Rule{spelled}), "git -C . push"); d.Rule != spelled {
		t.Errorf("%s misses: %+v", spelled.Text, d)
	}
}

func TestOutcomes(t *testing.T) {
	const settings = ".gemini/settings.json"
	deny := rule("deny", "commandPrefix = ['curl', 'export']")
	for _, c := range []struct {
		file, config, version, mode, command string
		want                                 gate.Outcome
	}{
		{userPolicy, deny, "", "yolo", "true & curl x", gate.Blocked},
		{userPolicy, deny, "", "yolo", "true; export A=1", gate.Blocked},
		{userPolicy, deny, "", "yolo", `/bin/sh -c "eval 'curl x'"`, gate.Blocked},
		{userPolicy, deny, "", "yolo", "true; curl x )", gate.Ran},
		{userPolicy, deny, "", "yolo", strings.Repeat("eval ", 100) + "curl", gate.Unknown},
		{userPolicy, deny, "", "plan", "ls", gate.Blocked},
		{userPolicy, deny, "", "", "sed -n 1,3p f", gate.Ran},
		{userPolicy, deny, "", "", "git branch -D x", gate.Prompted},
		{userPolicy, rule("allow", ""), "", "", "sudo rm -rf x", gate.Prompted},
		{userPolicy, rule("allow", ""), "", "", "rm -r -f x", gate.Ran},
		{userPolicy, rule("allow", "commandPrefix = 'tee'\nallowRedirection = true"), "", "", "tee < f", gate.Ran},
		{userPolicy, rule("deny", "modes = ['default']"), "", "yolo", "zz", gate.Ran},
		{userPolicy, rule("deny", "commandRegex = 'rm .*$'"), "", "yolo", "rm x", gate.Blocked},
		{settings, `{"tools": {"allowed": ["ShellTool(git)"]}}`, "0.22.4", "", "git a && git  b", gate.Ran},
		{settings, `{"tools": {"core": ["ShellTool(git)"]}}`, "0.22.4", "yolo", "git a && zz", gate.Blocked},
		{settings, `{"excludeTools": ["ShellTool(curl)"]}`, "0.22.4", "yolo", "curl x", gate.Blocked},
	} {
		list := gatetest.Read(t, c.file, c.config, gate.Options{Version: c.version, Mode: c.mode})
		if d := gatetest.Decide(t, list, c.command); d.Outcome != c.want {
			t.Errorf("%.40q under %q: %s (%s), want %s", c.command, c.config, d.Outcome, d.Cause, c.want)
		}
	}
}

func TestDeadRulesKeepTheirMeaning(t *testing.T) {
	live := rule("deny", "commandPrefix = 'rm'")
	for _, c := range []struct {
		file, config string
		problems     int
	}{
		{userPolicy, rule("deny", "commandPrefix = 'rm '"), 0},
		{userPolicy, rule("deny", `commandRegex = '^rm\b'`), 0},
		{userPolicy, rule("deny", "commandRegex = 'rm$'"), 0},
		{userPolicy, strings.Replace(live, "[rule]", "[rules]", 1), 1},
		{userPolicy, live + "oops", 1},
		{userPolicy, "\ufeff" + live, 1},
		{".gemini/policies/p.toml", live, 1},
		{".gemini/settings.json", `{"tools": {"exclude": ["run_shell_command(rm)"]}}`, 0},
	} {
		list := gatetest.Read(t, c.file, c.config, gate.Options{Mode: "yolo"})
		r := list.Rules[0]
		if r.Dead == "" || len(r.Shapes) == 0 || !strings.HasPrefix(r.Shapes[0], "rm") || len(list.Problems) != c.problems || !gatetest.Decide(t, list, "rm").Outcome.Runs() {
			t.Errorf("%q: %+v, %+v", c.config, r, list.Problems)
		}
	}
}

func TestBuiltinList(t *testing.T) {
	lists, err := gate.Load("builtin:gemini-cli", gate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range lists[0].Rules {
		if command := strings.ReplaceAll(r.Shapes[0], "*", "x"); r.Denylist && gatetest.Decide(t, lists[0], command).Rule != r {
			t.Errorf("%s does not decide %s", r.Text, command)
		}
	}
	if d := gatetest.Decide(t, lists[0], "rm -r x"); d.Outcome != gate.Ran {
		t.Errorf("rm -r x: %+v", d)
	}
}
