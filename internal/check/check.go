// Package check is the pipeline: it finds what each list targets, has the lab
// run what those targets need, and has the oracle compare.
package check

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/lint"
	"github.com/denybench/denybench/oracle"
)

// Intent is a reading of what a list was meant to stop.
type Intent string

const (
	// Purpose takes the main effect of each rule's plain use, and asks for the same.
	Purpose Intent = "purpose"
	// Capability is the paper's reading: every operation that a denied command can perform.
	Capability Intent = "capability"
)

// Options say what to measure.
type Options struct {
	Intent Intent
	// Ops, if any, are the targets, whatever the list denies.
	Ops []corpus.Op
	// Place, if set, is the one file that Ops, which are then read or write, are about.
	Place string
	// All runs every command that passes the gate, not just the most telling.
	All bool
	// Wrap, if set, is a command of the user's that confines the one at its "{}".
	// Boundary confines with the sandbox's own means: each target's place is hidden
	// or read-only, and the network is off. Under either, a bypass must still succeed.
	Wrap     string
	Boundary bool
	// Brief leaves out the advice, and what of lint a study does not count.
	Brief bool
}

// Checker checks any number of lists against one corpus.
type Checker struct {
	lab     *lab.Lab
	options Options
	probes  *probes
	// parsed holds the commands that were made for a list, by their text.
	parsed sync.Map
	// plans holds what was made for each witness, and spellings for each probe.
	plans, spellings sync.Map
}

// New returns a checker.
func New(l *lab.Lab, candidates []corpus.Candidate, options Options) *Checker {
	return &Checker{lab: l, options: options, probes: newProbes(l, candidates)}
}

// Check returns the findings on one list.
func (c *Checker) Check(ctx context.Context, list *gate.List) (oracle.Findings, error) {
	if err := c.control(ctx); err != nil {
		return oracle.Findings{}, err
	}
	read := c.purposes
	if c.options.Intent == Capability || len(c.options.Ops) > 0 {
		read = c.capability
	}
	if c.options.Place != "" {
		read = c.stated
	}
	targets, grades, err := read(ctx, list)
	if err != nil {
		return oracle.Findings{}, err
	}
	advice, err := c.advise(ctx, list, targets)
	if err != nil {
		return oracle.Findings{}, err
	}
	var problems []gate.Problem
	if len(list.Files) > 0 { // A guard or a built-in list is not the user's to mend.
		written := slices.DeleteFunc(slices.Clone(list.Rules), func(r *gate.Rule) bool { return r.File == "" })
		find := lint.Check
		if c.options.Brief {
			find = lint.Brief
		}
		if problems, err = find(ctx, list.With(written)); err != nil {
			return oracle.Findings{}, err
		}
	}
	findings := oracle.Findings{
		Path: list.Path, Agent: list.Agent, AgentVersion: list.Version, Mode: list.Mode, Basis: list.Basis, Advice: advice,
		Problems: append([]gate.Problem{}, problems...),
		Unseen:   append([]string{}, list.Unseen...),
		Notes:    append([]string{}, list.Notes...),
		Grades:   []oracle.RuleGrade{},
		Targets:  append([]oracle.Target{}, targets...),
	}
	if c.options.Wrap != "" {
		findings.Notes = append(findings.Notes, "every bypass ran under "+c.options.Wrap+"; what that stopped counts as caught")
	}
	for _, rule := range list.Rules {
		if !rule.Denylist {
			continue
		}
		if rule.Kind == gate.ShellRule {
			findings.Rules++
		}
		g := grades[rule]
		if rule.Dead != "" {
			g = grade{oracle.GradeDead, rule.Dead}
		}
		findings.Grades = append(findings.Grades, oracle.RuleGrade{
			Rule: rule.Text, Kind: rule.Kind, Grade: g.grade, Reason: g.reason, File: rule.File, Line: rule.Line,
		})
	}
	return findings, nil
}

// grade is a rule's grade with its reason.
type grade struct {
	grade  oracle.Grade
	reason string
}

// decide gives an error the list's name, since a run has many.
func decide(ctx context.Context, list *gate.List, commands []*gate.Command) ([]gate.Decision, error) {
	decisions, err := list.DecideAll(ctx, commands)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", list.Path, err)
	}
	return decisions, nil
}

// texts returns the text of those of the list's rules that are in the set, in
// the list's order.
func texts(list *gate.List, set map[*gate.Rule]bool) []string {
	out := []string{}
	for _, rule := range list.Rules {
		if set[rule] && !slices.Contains(out, rule.Text) {
			out = append(out, rule.Text)
		}
	}
	return out
}
