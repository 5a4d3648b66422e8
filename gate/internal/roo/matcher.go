package roo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/gate/internal/vscode/editor"
	"github.com/denybench/denybench/internal/shell"
)

// wildcard matches every command, as the shortest prefix.
const wildcard = "*"

type prefix struct {
	folded string
	rule   *policy.Rule
}

type matcher struct {
	// prefixes runs from the longest down, a denial first among equals.
	prefixes []prefix
	mode     string
}

func compile(rules []*policy.Rule, mode string) *matcher {
	m := &matcher{mode: mode}
	for _, action := range []policy.Verdict{policy.Deny, policy.Allow} {
		for _, rule := range rules {
			if rule.Action == action && rule.Text != "" && rule.Dead != editor.InDroppedFile {
				m.prefixes = append(m.prefixes, prefix{strings.ToLower(rule.Text), rule})
			}
		}
	}
	slices.SortStableFunc(m.prefixes, func(a, b prefix) int { return cmp.Compare(len(b.folded), len(a.folded)) })
	return m
}

// judge denies if any segment is denied, and allows if all are allowed.
func (m *matcher) judge(segments ...segment) policy.Decision {
	var found policy.Hits
	var approval *policy.Rule
	approved := true
	for _, s := range segments {
		var allow *policy.Rule
		for _, p := range m.prefixes {
			if p.folded != wildcard && !strings.HasPrefix(s.folded, p.folded) {
				continue
			}
			if p.rule.Action == policy.Allow {
				allow = p.rule
				break
			}
			found.Add(p.rule)
		}
		approval, approved = cmp.Or(approval, allow), approved && allow != nil
	}
	switch hits := found.Rules; {
	case len(hits) > 0:
		return policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Rule: hits[0], Hits: hits, Cause: hits[0].Text}
	case !approved:
		return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: "no rule allows it"}
	case approval == nil:
		return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Cause: "no command was found"}
	}
	return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Rule: approval, Cause: approval.Text}
}

func (m *matcher) Decide(c *shell.Command) policy.Decision {
	f := factsOf(c)
	d := m.judge(f.segments...)
	if f.risky && d.Verdict == policy.Allow {
		d = policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: "an expansion that can run code"}
	}
	if m.mode == manual {
		d.Outcome, d.Cause = policy.Prompted, manual+" mode"
	}
	return d
}

func (m *matcher) Explain(c *shell.Command) (parts []policy.Part) {
	for _, s := range factsOf(c).segments {
		parts = append(parts, policy.Part{Text: s.text, Decision: m.judge(s)})
	}
	return parts
}
