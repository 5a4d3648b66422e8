package amazonq

import (
	"cmp"
	"strings"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/gate/internal/rustrule"
	"github.com/denybench/denybench/internal/shell"
)

// switches are the settings of an agent file other than its rules.
type switches struct {
	trustAll      bool
	trusted       bool // the shell is in allowedTools
	absent        bool // the shell is not in tools
	denyByDefault bool
	allowReadOnly bool
	mistyped      bool // a setting has the wrong type, so the agent uses none
	unread        bool // the file has rules in Kiro 3's form
	maySplit      bool // the agent may also match the parts of a chain
}

type matcher struct {
	switches
	rules rustrule.Set
}

// Decide implements policy.Matcher.
func (m matcher) Decide(c *shell.Command) policy.Decision {
	var hits []*policy.Rule
	for _, rule := range m.rules[policy.Deny] {
		// The agent puts .* in the place of a pattern that does not compile.
		if rustrule.Matches(rule, c.Text) || rustrule.Broken(rule) && !strings.Contains(c.Text, "\n") {
			hits = append(hits, rule)
		}
	}
	if len(hits) > 0 {
		return rustrule.By(policy.Blocked, hits...)
	}
	d := m.approve(c)
	switch {
	case m.absent:
		d.Outcome, d.Cause = policy.Blocked, "the agent has no shell tool"
	case m.unread:
		d = policy.Undecided("Kiro 3 rules are not modelled")
	case m.maySplit && d.Outcome != policy.Blocked && m.deniesPart(c):
		d = policy.Undecided("Kiro may match the parts of a chain")
	case m.trustAll && d.Outcome == policy.Prompted:
		d.Outcome, d.Cause = policy.Ran, trustAll+" mode"
	}
	return d
}

// approve judges a line that no deny rule matches.
func (m matcher) approve(c *shell.Command) policy.Decision {
	if m.mistyped {
		return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: "a setting has the wrong type"}
	}
	if m.trusted {
		return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Cause: "allowedTools"}
	}
	f := factsOf(c)
	if f.guard == "" {
		if rule := m.rules.Allows(c.Text); rule != nil {
			return rustrule.By(policy.Ran, rule)
		}
	}
	switch {
	case m.allowReadOnly && f.readOnly:
		return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Cause: "autoAllowReadonly"}
	case m.denyByDefault:
		return policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Cause: "denyByDefault"}
	}
	return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: cmp.Or(f.guard, "no rule matches")}
}

func (m matcher) deniesPart(c *shell.Command) bool {
	if steps := shell.LineOf(c).Steps; len(steps) > 1 {
		for _, step := range steps {
			if len(m.rules.Hits(policy.Deny, step.Text)) > 0 {
				return true
			}
		}
	}
	return false
}

// Explain implements policy.Matcher. The line is its only part.
func (m matcher) Explain(c *shell.Command) []policy.Part {
	return []policy.Part{{Text: c.Text, Decision: m.Decide(c)}}
}
