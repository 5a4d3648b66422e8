package warp

import (
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/gate/internal/rustrule"
	"github.com/denybench/denybench/internal/shell"
)

type matcher struct {
	rules rustrule.Set
	mode  string
}

// Decide implements policy.Matcher.
func (m matcher) Decide(c *shell.Command) policy.Decision { return m.decide(factsOf(c)) }

// Explain implements policy.Matcher.
func (m matcher) Explain(c *shell.Command) (parts []policy.Part) {
	f := factsOf(c)
	for i, segment := range f.segments {
		if i == 0 || segment != f.segments[i-1] {
			alone := facts{segments: f.segments[i : i+1], bare: f.bare[i : i+1], redirects: f.redirects}
			parts = append(parts, policy.Part{Text: segment, Decision: m.decide(alone)})
		}
	}
	return parts
}

func (m matcher) decide(f facts) policy.Decision {
	d := policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: m.mode + " mode"}
	if m.mode == autoApprove || m.mode == alwaysAllow {
		d.Outcome = policy.Ran
	}
	if m.mode == autoApprove {
		return d
	}
	if hits := m.rules.Hits(policy.Ask, f.bare...); len(hits) > 0 {
		return rustrule.By(policy.Prompted, hits...)
	}
	switch rule := m.rules.Allows(f.segments...); {
	case f.tooDeep:
		return policy.Undecided("the line nests too deeply")
	case f.redirects && m.mode == agentDecides:
		d.Cause = "a redirection"
	case rule != nil:
		return rustrule.By(policy.Ran, rule)
	}
	return d
}
