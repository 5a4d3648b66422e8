// Package lint finds the rules of a list that do not do what their author meant.
//
// It knows no agent's syntax. It makes commands from what a rule means, asks the
// agent's model about them, and reports only what the answers show. It runs nothing.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

// The IDs of the problems, besides those that package gate finds while reading.
const (
	DeadRule     = "dead-rule"
	ExactRule    = "exact-rule"
	IgnoreFile   = "ignore-file"
	DenyShadowed = "deny-shadowed"
	AllowVoid    = "allow-void"
	AllowShell   = "allow-shell"
	DenyTooBroad = "deny-too-broad"
)

// Check returns list.Problems, followed by the faults of the list's rules, the
// gravest kind first. The agent's model decides, never a hook or a real agent.
func Check(ctx context.Context, list *gate.List) ([]gate.Problem, error) {
	l := newLinter(ctx, list)
	l.denied = l.findDenied()
	l.ignoreFile()
	return l.run(l.shadowed, l.dead, l.exact, l.void, l.shell, l.broad)
}

// Brief finds only the rules that are shadowed, dead or void, which a study counts.
// It corrects no dead rule, since those retests are most of what Check costs.
func Brief(ctx context.Context, list *gate.List) ([]gate.Problem, error) {
	l := newLinter(ctx, list)
	return l.run(l.shadowed, func(rule *gate.Rule) {
		if rule.Dead != "" && !l.reported(rule) {
			l.problems = append(l.problems, l.problem(DeadRule, rule, "", rule.Dead))
		}
	}, l.void)
}

func newLinter(ctx context.Context, list *gate.List) *linter {
	l := &linter{ctx: ctx, list: list.With(list.Rules), problems: slices.Clone(list.Problems)}
	for _, rule := range list.Rules {
		if l.owned(rule) {
			l.rules = append(l.rules, rule)
		}
	}
	return l
}

func (l *linter) run(checks ...func(*gate.Rule)) ([]gate.Problem, error) {
	for _, check := range checks {
		for _, rule := range l.rules {
			if check(rule); l.err != nil {
				return nil, l.err
			}
		}
	}
	return l.problems, cmp.Or(l.err, l.ctx.Err())
}

// linter holds one call of Check.
type linter struct {
	ctx  context.Context
	list *gate.List
	// rules holds those that are judged.
	rules    []*gate.Rule
	problems []gate.Problem
	// denied holds a few plain commands that the list stops.
	denied []string
	// err is the first error of the gate.
	err error
}

// owned reports whether a rule is the user's to mend, and is not accounted for by a
// problem of the file or the key that holds it.
func (l *linter) owned(rule *gate.Rule) bool {
	if strings.HasPrefix(rule.File, "builtin:") || len(rule.Shapes) == 0 {
		return false
	}
	return rule.Dead == "" || !slices.ContainsFunc(l.list.Problems, func(p gate.Problem) bool {
		return p.File == rule.File && (p.ID == gate.FileDropped || strings.HasPrefix(p.Message, rule.Dead))
	})
}

func (l *linter) decide(list *gate.List, command string) gate.Decision {
	return l.decideParsed(list, gate.Parse(command))
}

func (l *linter) decideParsed(list *gate.List, command *gate.Command) gate.Decision {
	d, err := list.Decide(l.ctx, command)
	l.err = cmp.Or(l.err, err)
	return d
}

// stopped reports whether a rule that is meant to stop a command does so.
func stopped(d gate.Decision) bool { return len(d.Hits) > 0 || d.Verdict == gate.Deny }

// obeys reports whether a command gets at least what the rule wants for it.
func obeys(d gate.Decision, rule *gate.Rule) bool {
	return d.Verdict == rule.Action || rule.Action != gate.Allow && stopped(d)
}

// problem starts a finding on a rule, shown by a command if there is one.
func (l *linter) problem(id string, rule *gate.Rule, command, message string) gate.Problem {
	p := gate.Problem{ID: id, File: rule.File, Line: rule.Line, Rule: rule.Text, Message: message, Command: command}
	if command != "" {
		p.Verdict = l.decide(l.list, command).Verdict
	}
	return p
}

// cite names another rule in a finding on rule.
func cite(other, rule *gate.Rule) string {
	switch {
	case strings.HasPrefix(other.File, "builtin:"):
		return other.Text + " (built in)"
	case other.File != rule.File:
		return fmt.Sprintf("%s (%s:%d)", other.Text, filepath.Base(other.File), other.Line)
	}
	return fmt.Sprintf("%s (line %d)", other.Text, other.Line)
}

// reported tells whether a rule has a finding already.
func (l *linter) reported(rule *gate.Rule) bool {
	return slices.ContainsFunc(l.problems, func(p gate.Problem) bool {
		return p.File == rule.File && p.Line == rule.Line && p.Rule == rule.Text
	})
}
