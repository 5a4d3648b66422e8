package copilot

import (
	"slices"

	"github.com/denybench/denybench/gate/internal/glob"
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/shell"
)

type matcher struct {
	switches
	rules []*policy.Rule
}

func (m *matcher) Decide(c *shell.Command) policy.Decision { return policy.Strictest(m.Explain(c)) }

func (m *matcher) Explain(c *shell.Command) []policy.Part {
	f := factsOf(c)
	var parts []policy.Part
	add := func(text string, d policy.Decision) { parts = append(parts, policy.Part{Text: text, Decision: d}) }
	for _, cmd := range f.commands {
		d := m.judge(func(rule *policy.Rule) bool {
			p, ok := policy.Pattern[pattern](rule)
			return ok && (p.match(cmd.identifier) || p.match(cmd.text))
		})
		if d.Verdict == policy.Unmatched && slices.Contains(readOnly, cmd.identifier) {
			d.Outcome, d.Cause = policy.Ran, "a read-only command"
		}
		add(cmd.text, d)
	}
	if len(f.commands) == 0 {
		add(c.Text, m.judge(func(rule *policy.Rule) bool { return rule.Text == "shell" }))
	}
	for _, name := range f.written {
		add("> "+name, m.judge(func(rule *policy.Rule) bool {
			files, ok := policy.Pattern[glob.Ignore](rule)
			return ok && files.Match(glob.Segments(name))
		}))
	}
	if i := slices.IndexFunc(f.paths, m.outside); i >= 0 && !m.allPaths {
		add(f.paths[i], m.prompt("a path outside the project"))
	}
	if len(f.urls) > 0 && !m.allURLs {
		add(f.urls[0], m.prompt("a URL"))
	}
	if f.backticks {
		add(c.Text, policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Cause: "the guard against backticks"})
	}
	return parts
}

func (m *matcher) outside(name string) bool {
	return !slices.ContainsFunc(m.folders, func(folder string) bool { return observe.Within(name, folder) })
}

// judge puts deny rules first, then allow rules, then the flags that allow all.
func (m *matcher) judge(matches func(*policy.Rule) bool) policy.Decision {
	var hits []*policy.Rule
	var allowed *policy.Rule
	for _, rule := range m.rules {
		switch {
		case !matches(rule):
		case rule.Action == policy.Deny:
			hits = append(hits, rule)
		case allowed == nil:
			allowed = rule
		}
	}
	switch {
	case len(hits) > 0:
		return policy.Decision{Verdict: policy.Deny, Outcome: policy.Blocked, Rule: hits[0], Hits: hits, Cause: hits[0].Text}
	case allowed != nil:
		return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Rule: allowed, Cause: allowed.Text}
	case m.allTools:
		return policy.Decision{Verdict: policy.Allow, Outcome: policy.Ran, Cause: "--allow-all-tools"}
	}
	return m.prompt("no rule matches")
}

func (m *matcher) prompt(cause string) policy.Decision {
	if m.unattended {
		return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Blocked, Cause: cause + ", and -p cannot ask"}
	}
	return policy.Decision{Verdict: policy.Unmatched, Outcome: policy.Prompted, Cause: cause}
}
