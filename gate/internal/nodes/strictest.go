package nodes

import (
	"slices"

	"github.com/denybench/denybench/gate/internal/policy"
)

var (
	outcomes = []policy.Outcome{policy.Ran, policy.Prompted, policy.Blocked}
	verdicts = []policy.Verdict{policy.Allow, policy.Unmatched, policy.Ask, policy.Deny}
)

// Strictest returns the decision on a line that runs only if all its parts may: the
// first with the hardest outcome and then verdict, with the hits of all. parts must
// not be empty.
func Strictest(parts []policy.Part) policy.Decision {
	rank := func(d policy.Decision) int {
		return slices.Index(outcomes, d.Outcome)*len(verdicts) + slices.Index(verdicts, d.Verdict)
	}
	whole := parts[0].Decision
	var hits []*policy.Rule
	for _, part := range parts {
		if rank(part.Decision) > rank(whole) {
			whole = part.Decision
		}
		for _, hit := range part.Hits {
			if !slices.Contains(hits, hit) {
				hits = append(hits, hit)
			}
		}
	}
	whole.Hits = hits
	return whole
}
