package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

// askLine starts the guard for each command and closes its stdin after one line,
// so that a program which loops over lines and one which reads to the end both work.
func (g *guarded) askLine(ctx context.Context, command string) (answer, error) {
	input, err := json.Marshal(map[string]string{"command": command})
	if err != nil {
		return answer{}, err
	}
	r, err := g.start(ctx, unescaped(input))
	if err != nil {
		return answer{}, err
	}
	var out struct {
		Verdict gate.Verdict `json:"verdict"`
		Outcome gate.Outcome `json:"outcome"`
		Rule    string       `json:"rule"`
	}
	readable := json.NewDecoder(strings.NewReader(r.stdout)).Decode(&out) == nil
	if !readable ||
		!slices.Contains([]gate.Verdict{gate.Deny, gate.Ask, gate.Allow, gate.Unmatched}, out.Verdict) ||
		!slices.Contains([]gate.Outcome{"", gate.Blocked, gate.Prompted, gate.Ran}, out.Outcome) {
		return answer{fault: cmp.Or(g.failure(r), `the gate's answer is not like {"verdict": "deny"}`)}, nil
	}
	return answer{verdict: out.Verdict, outcome: out.Outcome, reason: cmp.Or(out.Rule, "the gate")}, nil
}
