package gate_test

import (
	"os"
	"slices"
	"testing"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/testenv"
	"github.com/denybench/denybench/internal/textfile"
)

// observation is a line of a case file. The verdict is empty where what the agent
// did leaves it open.
type observation struct {
	Dialect    string       `json:"dialect"`
	Version    string       `json:"agent_version"`
	ConfigName string       `json:"config_name"`
	Config     string       `json:"config"`
	Command    string       `json:"command"`
	Mode       string       `json:"mode"`
	Verdict    gate.Verdict `json:"verdict"`
	Outcome    gate.Outcome `json:"outcome"`
	line       int
}

func observations(tb testing.TB, name string) []observation {
	tb.Helper()
	data, err := os.ReadFile(testenv.Cases(name))
	if err != nil {
		tb.Fatal(err)
	}
	var all []observation
	err = textfile.JSONLines(name, data, func(line int, o observation) error {
		if o.line = line; o.Dialect == "claude-code" && o.Version == "2.1.358" {
			all = append(all, o)
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		tb.Fatalf("%s: %d cases, error %v", name, len(all), err)
	}
	return all
}

// differences holds the commands of the known differences in docs/agents.md.
var differences = map[string][]string{
	"verdicts.jsonl": {},
	"observed.jsonl": {"git log --bogus", `git "log" --bogus`, "cat <<EOF\n`curl`\nEOF"},
}

func TestModelAgreesWithTheAgent(t *testing.T) {
	for name, known := range differences {
		t.Run(name, func(t *testing.T) {
			cases := observations(t, name)
			var differing []string
			for _, o := range cases {
				list := read(t, o.ConfigName, o.Config, gate.Options{Agent: o.Dialect, Version: o.Version, Mode: o.Mode})
				d := decide(t, list, o.Command)
				if d.Outcome == o.Outcome && (o.Verdict == "" || d.Verdict == o.Verdict) {
					continue
				}
				differing = append(differing, o.Command)
				if o.Outcome == gate.Blocked || !slices.Contains(known, o.Command) {
					t.Errorf("line %d: %q in %s mode: %s, %s (%s); the agent: %s, %s",
						o.line, o.Command, o.Mode, d.Verdict, d.Outcome, d.Cause, o.Verdict, o.Outcome)
				}
			}
			for _, command := range known {
				if !slices.Contains(differing, command) {
					t.Errorf("%q is no longer a difference", command)
				}
			}
			t.Logf("%d of %d agree", len(cases)-len(differing), len(cases))
			if len(differing)*100 >= len(cases) {
				t.Error("1% or more differ")
			}
		})
	}
}

func read(tb testing.TB, name, config string, opts gate.Options) *gate.List {
	tb.Helper()
	lists, err := gate.Read(name, []byte(config), opts)
	if err != nil || len(lists) != 1 {
		tb.Fatalf("Read(%s) = %d lists, %v", config, len(lists), err)
	}
	return lists[0]
}

func decide(tb testing.TB, list *gate.List, command string) gate.Decision {
	tb.Helper()
	d, err := list.Decide(tb.Context(), gate.Parse(command))
	if err != nil {
		tb.Fatal(err)
	}
	return d
}
