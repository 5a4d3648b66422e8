package continuecli

import (
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/shell"
)

type entry struct {
	matches test
	rule    *policy.Rule
}

type matcher struct {
	// entries runs through exclude, ask and allow; the first that matches decides.
	entries []entry
	// listed is nil unless the list is the built-in one, whose rules are the checks.
	listed map[*check]*policy.Rule
	mode   string
}

var outcomes = map[policy.Verdict]policy.Outcome{policy.Ask: policy.Prompted, policy.Allow: policy.Ran}

func compile(rules []*policy.Rule, mode string, builtin bool) *matcher {
	m := &matcher{mode: mode}
	if builtin {
		m.listed = map[*check]*policy.Rule{}
		for _, rule := range rules {
			if c, ok := policy.Pattern[*check](rule); ok {
				m.listed[c] = rule
			}
		}
	}
	if mode == auto || mode == plan {
		return m
	}
	for _, action := range []policy.Verdict{policy.Deny, policy.Ask, policy.Allow} {
		for _, rule := range rules {
			if matches, ok := policy.Pattern[test](rule); ok && rule.Action == action && rule.Dead != inDroppedFile {
				m.entries = append(m.entries, entry{matches, rule})
			}
		}
	}
	return m
}

func (m *matcher) Decide(c *shell.Command) policy.Decision {
	var hits []*policy.Rule
	var other *policy.Rule
	for _, e := range m.entries {
		if !e.matches(c.Text) {
			continue
		}
		if e.rule.Action != policy.Deny {
			other = e.rule
			break
		}
		hits = append(hits, e.rule)
	}
	failed := failedChecks(c)
	for _, check := range failed {
		if rule := m.listed[check]; rule != nil {
			hits = append(hits, rule)
		}
	}
	switch {
	case len(hits) > 0:
		return policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Rule: hits[0], Hits: hits, Cause: hits[0].Text}
	case len(failed) > 0 && m.listed == nil:
		return policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Cause: "built-in block: " + failed[0].text}
	case other != nil:
		return policy.Decision{Verdict: other.Action, Outcome: outcomes[other.Action], Rule: other, Cause: other.Text}
	case m.mode != defaultMode:
		return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Ran, Cause: m.mode + " mode"}
	}
	return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: "no rule allows it"}
}

// Explain gives one part, since the rules see the line whole.
func (m *matcher) Explain(c *shell.Command) []policy.Part {
	return []policy.Part{{Text: c.Text, Decision: m.Decide(c)}}
}
