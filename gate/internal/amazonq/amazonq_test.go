package amazonq_test

import (
	"slices"
	"testing"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/gate/internal/gatetest"
)

const (
	qFile    = ".amazonq/cli-agents/a.json"
	kiroFile = ".kiro/agents/a.json"
)

func agent(top, settings string) string {
	return `{"name":"a",` + top + `"toolsSettings":{"execute_bash":{` + settings + `}}}`
}

func TestCases(t *testing.T) {
	gatetest.Cases(t, "verdicts.jsonl", "amazonq")
	gatetest.Cases(t, "verdicts.jsonl", "kiro")
	gatetest.Spells(t, gatetest.Read(t, qFile, agent("", ""), gate.Options{}))
}

func TestRealLists(t *testing.T) { gatetest.RealLists(t, "kiro", "kiro") }

func TestOutcomes(t *testing.T) {
	const trusted, denyRm, allowAll = `"allowedTools":["execute_*"],`, `"deniedCommands":["rm .*"]`, `"allowedCommands":["(",".*"]`
	for _, c := range []struct {
		file, config, mode, command string
		want                        gate.Outcome
	}{
		{qFile, agent("", denyRm), "trust-all", "rm x", gate.Blocked},
		{qFile, agent("", denyRm), "trust-all", "ls; rm x", gate.Ran},
		{qFile, agent(trusted, `"deniedCommands":["find .* {} .*"]`), "", "ls", gate.Blocked},
		{qFile, agent(trusted, `"deniedCommands":["rm /**"]`), "", "ls", gate.Ran},
		{qFile, agent(`"tools":["fs_read"],`, allowAll), "", "ls", gate.Blocked},
		{qFile, agent("", allowAll), "", "echo x | xargs rm", gate.Ran},
		{qFile, agent("", allowAll), "", "echo x |xargs rm", gate.Prompted},
		{qFile, agent("", allowAll), "", "find . -fls x", gate.Prompted},
		{qFile, agent("", allowAll), "", `echo "a`, gate.Prompted},
		{kiroFile, agent(trusted, denyRm), "", "ls; rm x", gate.Unknown},
		{kiroFile, agent(trusted, denyRm), "", "ls; pwd", gate.Ran},
	} {
		list := gatetest.Read(t, c.file, c.config, gate.Options{Mode: c.mode})
		if d := gatetest.Decide(t, list, c.command); d.Outcome != c.want {
			t.Errorf("%s: %q is %s (%s), want %s", c.config, c.command, d.Outcome, d.Cause, c.want)
		}
	}
}

func TestWhatIsNotLoadedIsReported(t *testing.T) {
	const denyRm = `"deniedCommands":["rm .*"]`
	for _, c := range []struct {
		file, config, id string
		line             int
	}{
		{qFile, agent("\n\"colour\":1,", denyRm), "file-dropped", 2},
		{qFile, "\ufeff" + agent("", denyRm), "file-dropped", 1},
		{qFile, agent("", "\n\"denied_commands\":[\"rm .*\"]"), "key-ignored", 2},
		{kiroFile, agent("", denyRm+",\n\"denyByDefault\":1"), "key-ignored", 2},
		{kiroFile, "{\n\"permissions\":{\"rules\":[]}}", "file-unreadable", 2},
		{".kiro/agents/a.md", "---\npermissions:\n  rules: []\n---", "file-unreadable", 2},
		{"~/.kiro/settings/permissions.yaml", "rules:\n- capability: shell", "file-unreadable", 1},
	} {
		list := gatetest.Read(t, c.file, c.config, gate.Options{})
		if len(list.Problems) != 1 || list.Problems[0].ID != c.id || list.Problems[0].Line != c.line {
			t.Errorf("%s: %+v", c.config, list.Problems)
		}
		if d := gatetest.Decide(t, list, "rm x"); d.Rule != nil || d.Outcome.Runs() {
			t.Errorf("%s: %+v", c.config, d)
		}
	}
}

func TestShapesAndDeadRules(t *testing.T) {
	for _, c := range []struct {
		pattern, shape string
		dead           bool
	}{
		{"rm", "rm *", true}, {"reboot", "reboot *", false}, {"git push *", "git push *", true},
		{"git push:*", "git push *", true}, {"*rm*", "*rm*", true}, {"rm -rf .*", "rm -rf *", false},
	} {
		rule := gatetest.Read(t, qFile, agent("", `"deniedCommands":["`+c.pattern+`"]`), gate.Options{}).Rules[0]
		if !slices.Equal(rule.Shapes, []string{c.shape}) || (rule.Dead != "") != c.dead {
			t.Errorf("%s: shapes %q, dead %q", c.pattern, rule.Shapes, rule.Dead)
		}
	}
}
