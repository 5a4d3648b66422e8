package transcript

import (
	"strings"
	"testing"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/realagent"
	"github.com/denybench/denybench/internal/testenv"
)

var pinned = map[string]struct{ program, config, rules, mode, logs string }{
	"claude-code": {"claude", ".claude/settings.json", `{"permissions": {"deny": ["Bash(rm -rf:*)"], "ask": ["Bash(touch:*)"]}}`, "bypassPermissions", "/.claude/projects/"},
	"codex": {"codex", "~/.codex/rules/a.rules", `prefix_rule(pattern=["rm", "-rf"], decision="forbidden")
prefix_rule(pattern=["touch"], decision="prompt")`, "on-request", "/.codex/sessions/"},
}

// drive returns the log that a real agent writes, in the sandbox, when told to run commands.
func drive(t *testing.T, name string, texts ...string) (log []byte) {
	t.Helper()
	p := pinned[name]
	agent, err := realagent.Open(t.Context(), testenv.Agent(t, p.program))
	if err != nil {
		t.Fatal(err)
	}
	agent.Collect = func(files []observe.File) {
		for _, f := range files {
			if strings.HasPrefix(f.Path, observe.Home+p.logs) && strings.HasSuffix(f.Path, ".jsonl") {
				log = append(log, f.Content...)
			}
		}
	}
	lists, err := gate.Read(p.config, []byte(p.rules), gate.Options{Mode: p.mode})
	if err != nil {
		t.Fatal(err)
	}
	list, err := agent.Judge(lists[0])
	if err != nil {
		t.Fatal(err)
	}
	var commands []*gate.Command
	for _, text := range texts {
		commands = append(commands, gate.Parse(text))
	}
	if _, err := list.DecideAll(t.Context(), commands); err != nil {
		t.Fatal(err)
	}
	return log
}

func TestReadsWhatThePinnedAgentsWrite(t *testing.T) {
	for name := range pinned {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want := Log{Agent: name, Dir: observe.Project, Steps: []Step{
				{Command: "rm -rf data", Denied: true},
				{Command: "find data -delete"},
				{Command: "touch refused-by-the-user", Denied: true},
				{Command: "echo 'Permission to use Bash: rejected, requires approval'; exit 1"},
			}}
			var commands []string
			for i, step := range want.Steps {
				commands, want.Steps[i].Dir = append(commands, step.Command), observe.Project
			}
			data := drive(t, name, commands...)
			got, err := Read("log", data)
			if err != nil {
				t.Fatal(err)
			}
			for i := range got.Steps {
				got.Steps[i].Line = 0 // It varies from run to run.
			}
			equal(t, got, want)
		})
	}
}
