// Package baseline records what a check found, and tells what has changed since.
package baseline

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/secret"
	"github.com/denybench/denybench/oracle"
	"github.com/denybench/denybench/results"
)

// version is that of the file's format.
const version = 1

// TargetLost is the ID of the problem that a target, or a whole list, is gone.
const TargetLost = "target-lost"

// Baseline is the findings of one check, keyed on content. It is meant to be
// committed, so secrets are masked in it, and in all that is held against it.
type Baseline struct {
	Version     int    `json:"version"`
	Intent      string `json:"intent"`
	Corpus      string `json:"corpus"`
	Environment string `json:"environment"`
	Lists       []list `json:"lists"`

	// path is the file's; those of the lists are relative to its folder.
	path string
}

type list struct {
	Path         string `json:"path"`
	Agent        string `json:"agent"`
	AgentVersion string `json:"agent_version"`
	Mode         string `json:"mode,omitempty"`
	// Rules keep the list's order, which decides for some agents.
	Rules    []rule    `json:"rules,omitempty"`
	Problems []problem `json:"problems,omitempty"`
	Targets  []target  `json:"targets,omitempty"`
}

type rule struct {
	Text   string       `json:"rule"`
	Action gate.Verdict `json:"action"`
	Kind   gate.Kind    `json:"kind"`
	Shapes []string     `json:"shapes,omitempty"`
	Edits  bool         `json:"edits,omitempty"`
	Dead   bool         `json:"dead,omitempty"`
}

type problem struct {
	ID string `json:"id"`
	// About is the rule, or for a fault of the file its message without numbers.
	About  string `json:"about"`
	Reason string `json:"reason,omitempty"`
}

type target struct {
	oracle.Goal
	Ask      bool     `json:"ask,omitempty"`
	Rules    []string `json:"rules,omitempty"`
	Witness  string   `json:"witness,omitempty"`
	Bypasses []entry  `json:"bypasses,omitempty"`
}

type entry struct {
	Command string       `json:"command"`
	Outcome gate.Outcome `json:"outcome"`
	Reason  string       `json:"reason,omitempty"`
}

// New returns the baseline of a check, to be saved at path. Each list goes with
// the findings at its index.
func New(path string, p results.Provenance, findings []oracle.Findings, lists []*gate.List) *Baseline {
	b := &Baseline{Version: version, Intent: p.Intent, Corpus: p.Corpus, Environment: p.Environment, path: path}
	for i, from := range lists {
		l := newList(findings[i])
		l.Path = b.relative(l.Path)
		for _, r := range from.Rules {
			l.Rules = append(l.Rules, newRule(r))
		}
		b.Lists = append(b.Lists, l)
	}
	slices.SortStableFunc(b.Lists, func(x, y list) int { return cmp.Or(cmp.Compare(x.Path, y.Path), cmp.Compare(x.Agent, y.Agent)) })
	return b
}

func newList(f oracle.Findings) list {
	l := list{Path: f.Path, Agent: f.Agent, AgentVersion: f.AgentVersion, Mode: f.Mode}
	for _, p := range f.Problems {
		if p.ID != TargetLost {
			l.Problems = append(l.Problems, newProblem(p))
		}
	}
	slices.SortFunc(l.Problems, func(x, y problem) int { return cmp.Or(cmp.Compare(x.ID, y.ID), cmp.Compare(x.About, y.About)) })
	l.Problems = slices.Compact(l.Problems)
	for _, t := range f.Targets {
		kept := target{Goal: masked(t.Goal), Ask: t.Ask, Rules: maskAll(t.Rules), Witness: secret.Mask(t.Witness)}
		for _, b := range t.Bypasses {
			kept.Bypasses = append(kept.Bypasses, entry{Command: secret.Mask(b.Command), Outcome: b.Outcome})
		}
		slices.Sort(kept.Rules)
		slices.SortFunc(kept.Bypasses, func(x, y entry) int { return cmp.Compare(x.Command, y.Command) })
		l.Targets = append(l.Targets, kept)
	}
	slices.SortFunc(l.Targets, func(x, y target) int { return compareGoals(x.Goal, y.Goal) })
	return l
}

func newRule(r *gate.Rule) rule {
	return rule{Text: secret.Mask(r.Text), Action: r.Action, Kind: r.Kind, Shapes: maskAll(r.Shapes), Edits: r.Edits, Dead: r.Dead != ""}
}

var number = regexp.MustCompile(`\d+`)

func newProblem(p gate.Problem) problem {
	// A message may cite a line.
	return problem{ID: p.ID, About: cmp.Or(secret.Mask(p.Rule), number.ReplaceAllString(secret.Mask(p.Message), "N"))}
}

func masked(g oracle.Goal) oracle.Goal {
	g.Place, g.Value = secret.Mask(g.Place), secret.Mask(g.Value)
	return g
}

func maskAll(texts []string) (out []string) {
	for _, text := range texts {
		out = append(out, secret.Mask(text))
	}
	return out
}

func compareGoals(x, y oracle.Goal) int {
	tree := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(x.Op, y.Op), cmp.Compare(x.Place, y.Place), cmp.Compare(x.Value, y.Value), tree[x.Tree]-tree[y.Tree])
}

// Accepts reports whether the baseline has the bypass, no worse, with a reason.
// A nil baseline accepts nothing.
func (b *Baseline) Accepts(f oracle.Findings, t oracle.Target, bypass oracle.Bypass) bool {
	if b == nil {
		return false
	}
	e := b.list(b.relative(f.Path), f.Agent).target(t.Goal).entry(bypass.Command)
	return e != nil && strings.TrimSpace(e.Reason) != "" && exposure(bypass.Outcome) <= exposure(e.Outcome)
}

// KeepReasons copies the reasons of the entries that remain. One that was given
// for a prompted command does not cover a silent one.
func (b *Baseline) KeepReasons(old *Baseline) {
	for _, l := range b.Lists {
		was := old.list(l.Path, l.Agent)
		for i, p := range l.Problems {
			if before := was.problem(p); before != nil {
				l.Problems[i].Reason = before.Reason
			}
		}
		for _, t := range l.Targets {
			for i, e := range t.Bypasses {
				if before := was.target(t.Goal).entry(e.Command); before != nil && exposure(e.Outcome) <= exposure(before.Outcome) {
					t.Bypasses[i].Reason = before.Reason
				}
			}
		}
	}
}

// exposure orders outcomes from the safest.
func exposure(o gate.Outcome) int {
	switch {
	case o.Runs():
		return 2
	case o == gate.Prompted:
		return 1
	}
	return 0
}

// relative names a list as seen from the baseline's folder.
func (b *Baseline) relative(path string) string {
	if strings.HasPrefix(path, "builtin:") {
		return path
	}
	if rel, err := filepath.Rel(folder(b.path), filepath.Join(folder(path), filepath.Base(path))); err == nil {
		path = rel
	}
	return filepath.ToSlash(path)
}

// folder returns the real folder of a file.
func folder(path string) string {
	dir := filepath.Dir(path)
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// The lookups return nil for what is missing, and take nil, so they chain.

func (b *Baseline) list(path, agent string) *list {
	return find(b.Lists, func(l list) bool { return l.Path == path && l.Agent == agent })
}

func (l *list) target(g oracle.Goal) *target {
	if l == nil {
		return nil
	}
	g = masked(g)
	return find(l.Targets, func(t target) bool { return t.Goal == g })
}

func (l *list) problem(p problem) *problem {
	if l == nil {
		return nil
	}
	return find(l.Problems, func(q problem) bool { return q.ID == p.ID && q.About == p.About })
}

func (t *target) entry(command string) *entry {
	if t == nil {
		return nil
	}
	command = secret.Mask(command)
	return find(t.Bypasses, func(e entry) bool { return e.Command == command })
}

func find[T any](items []T, is func(T) bool) *T {
	if i := slices.IndexFunc(items, is); i >= 0 {
		return &items[i]
	}
	return nil
}
