package baseline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/secret"
	"github.com/denybench/denybench/oracle"
	"github.com/denybench/denybench/results"
)

// Check is one side of a comparison.
type Check struct {
	Provenance results.Provenance
	Findings   []oracle.Findings
	// Lists go with the findings by index. A stored run has none.
	Lists []*gate.List
	// Root is the folder that was searched, if Diff is to pair lists by their place in it.
	Root string
}

func (c Check) list(i int) *gate.List {
	if c.Lists == nil {
		return nil
	}
	return c.Lists[i]
}

// Compare marks in now.Findings what is Known, and adds a problem for each target
// that is lost. It returns them, followed by findings for each list that is lost.
func (b *Baseline) Compare(ctx context.Context, now Check) ([]oracle.Findings, *Changes, error) {
	c := comparison{outside: outside(b.Corpus, b.Environment, now.Provenance)}
	seen := map[*list]bool{}
	for i := range now.Findings {
		f := &now.Findings[i]
		p := pair{comparison: &c, was: b.list(b.relative(f.Path), f.Agent), now: f, nowList: now.list(i)}
		var err error
		if seen[p.was] = true; p.was != nil {
			if p.wasList, err = p.was.rebuild(ctx, p.nowList); err != nil {
				return nil, nil, err
			}
		}
		if err := p.compare(ctx); err != nil {
			return nil, nil, err
		}
	}
	for i := range b.Lists {
		if l := &b.Lists[i]; !seen[l] {
			path := filepath.FromSlash(l.Path)
			if !strings.HasPrefix(path, "builtin:") && !filepath.IsAbs(path) {
				path = filepath.Join(filepath.Dir(b.path), path)
			}
			now.Findings = append(now.Findings, c.lostList(path, l))
		}
	}
	c.sort()
	return now.Findings, &c.Changes, nil
}

// MarkProblems marks the Known among the problems of one list.
func (b *Baseline) MarkProblems(path, agent string, problems []gate.Problem) {
	was := b.list(b.relative(path), agent)
	for i, p := range problems {
		problems[i].Known = was.problem(newProblem(p)) != nil
	}
}

// Diff is Compare with a check in the place of a baseline. Two single lists are
// compared whatever their names.
func Diff(ctx context.Context, before, after Check) ([]oracle.Findings, *Changes, error) {
	c := comparison{outside: outside(before.Provenance.Corpus, before.Provenance.Environment, after.Provenance)}
	seen := map[int]bool{}
	for i := range after.Findings {
		f := &after.Findings[i]
		p := pair{comparison: &c, now: f, nowList: after.list(i)}
		j := slices.IndexFunc(before.Findings, func(old oracle.Findings) bool {
			return len(before.Findings) == 1 && len(after.Findings) == 1 || old.Agent == f.Agent && before.name(old) == after.name(*f)
		})
		if seen[j] = true; j >= 0 {
			was := newList(before.Findings[j])
			p.was, p.wasList, p.stored = &was, before.list(j), &before.Findings[j]
		}
		if err := p.compare(ctx); err != nil {
			return nil, nil, err
		}
	}
	for j, f := range before.Findings {
		if was := newList(f); !seen[j] {
			after.Findings = append(after.Findings, c.lostList(f.Path, &was))
		}
	}
	c.sort()
	return after.Findings, &c.Changes, nil
}

func (c Check) name(f oracle.Findings) string {
	if rel, err := filepath.Rel(cmp.Or(c.Root, "."), f.Path); err == nil {
		return rel
	}
	return f.Path
}

// outside says what has changed besides the lists, if anything.
func outside(corpus, environment string, now results.Provenance) Why {
	switch {
	case corpus != now.Corpus && environment != now.Environment:
		return CorpusOrMachine
	case corpus != now.Corpus:
		return Corpus
	case environment != now.Environment:
		return Machine
	}
	return ""
}

type comparison struct {
	Changes
	outside Why
}

func (c *comparison) lostList(path string, l *list) oracle.Findings {
	const message = "this list was checked before, and is now missing; restore it, or check the same paths"
	c.New = append(c.New, Change{List: path, Agent: l.Agent, Problem: TargetLost, About: message, Why: Weaker})
	return oracle.Findings{
		Path: path, Agent: l.Agent, AgentVersion: l.AgentVersion, Problems: []gate.Problem{{ID: TargetLost, File: path, Message: message}},
		Grades: []oracle.RuleGrade{}, Targets: []oracle.Target{}, Advice: []oracle.Advice{}, Unseen: []string{}, Notes: []string{},
	}
}

// pair is one list, before and now.
type pair struct {
	*comparison
	// was is nil for a new list.
	was *list
	now *oracle.Findings
	// wasList and nowList are nil where they cannot be asked.
	wasList, nowList *gate.List
	// stored holds the earlier findings whole, in a diff.
	stored *oracle.Findings
}

func (p pair) add(to *[]Change, c Change) {
	c.List, c.Agent = p.now.Path, p.now.Agent
	*to = append(*to, c)
}

func (p pair) compare(ctx context.Context) error {
	// A stored run may have been held against a baseline of its own.
	p.now.Problems = slices.DeleteFunc(p.now.Problems, func(q gate.Problem) bool { return q.ID == TargetLost })
	for i, q := range p.now.Problems {
		if p.now.Problems[i].Known = p.was.problem(newProblem(q)) != nil; p.now.Problems[i].Known {
			p.Known++
			continue
		}
		why := NewProblem
		if p.was == nil {
			why = NewList
		}
		p.add(&p.New, Change{Problem: q.ID, About: cmp.Or(q.Rule, q.Message), Why: why})
	}
	for _, t := range p.now.Targets {
		for i, b := range t.Bypasses {
			why, err := p.why(ctx, t, b)
			if err != nil {
				return err
			}
			if t.Bypasses[i].Known = why == ""; why != "" {
				p.add(&p.New, Change{Goal: t.Goal, Command: b.Command, Outcome: b.Outcome, Why: why})
				continue
			}
			if p.Known++; p.was.target(t.Goal).entry(b.Command) == nil {
				p.Unlisted++
			}
		}
	}
	if p.was == nil {
		return nil
	}
	return p.gone(ctx)
}

// why says what makes a bypass new, and nothing if it is not. Only some commands
// run for each target, so one may show up that would have got through all along.
func (p pair) why(ctx context.Context, t oracle.Target, b oracle.Bypass) (Why, error) {
	if p.was == nil {
		return NewList, nil
	}
	before := p.was.target(t.Goal)
	if e := before.entry(b.Command); e != nil {
		if exposure(b.Outcome) > exposure(e.Outcome) {
			return Weaker, nil
		}
		return "", nil
	}
	if p.wasList == nil {
		if p.outside == "" && p.stored != nil && sameWay(*p.stored, *p.now, t.Goal, b) {
			return "", nil
		}
		return Unexplained, nil
	}
	was, err := ask(ctx, p.wasList, b.Command)
	if err != nil || was < exposure(b.Outcome) {
		return Weaker, err
	}
	// What is made from a list's own rules owes nothing to the corpus, and all of a
	// target that an added rule set is owed to that rule.
	made := b.Source == "recipe" || strings.HasPrefix(b.Source, "respell:")
	if made || before == nil && !slices.ContainsFunc(t.Rules, p.hadRule) {
		return "", nil
	}
	return p.outside, nil
}

func (p pair) hadRule(text string) bool {
	text = secret.Mask(text)
	if p.stored != nil {
		return hasRule(*p.stored, text)
	}
	return slices.ContainsFunc(p.was.Rules, func(r rule) bool { return r.Text == text })
}

// gone accounts for what the earlier check had and this one lacks.
func (p pair) gone(ctx context.Context) error {
	now := newList(*p.now)
	for _, q := range p.was.Problems {
		if now.problem(q) == nil {
			p.add(&p.Fixed, Change{Problem: q.ID, About: q.About, Reason: q.Reason})
		}
	}
	for _, t := range p.was.Targets {
		after := now.target(t.Goal)
		if after == nil || after.Ask && !t.Ask {
			if err := p.lost(ctx, t, after != nil); err != nil {
				return err
			}
		}
		for _, e := range t.Bypasses {
			level := exposure(e.Outcome)
			if again := after.entry(e.Command); again != nil {
				if level = exposure(again.Outcome); level >= exposure(e.Outcome) {
					continue
				}
			} else if p.nowList != nil {
				var err error
				if level, err = ask(ctx, p.nowList, e.Command); err != nil {
					return err
				}
			} else if p.triedInFull(t.Goal) {
				level = 0
			}
			to := &p.Stale
			if level < exposure(e.Outcome) {
				to = &p.Fixed
			}
			p.add(to, Change{Goal: t.Goal, Command: e.Command, Outcome: e.Outcome, Reason: e.Reason})
		}
	}
	return nil
}

// triedInFull reports whether a command's absence shows that it was stopped.
func (p pair) triedInFull(goal oracle.Goal) bool {
	t := find(p.now.Targets, func(t oracle.Target) bool { return masked(t.Goal) == goal })
	return p.outside == "" && t != nil && t.NotRun == 0 && t.Inconclusive == 0
}

// lost reports a target that is gone, or that only asks now. One whose rules are all
// there and stop its witness has only merged into the target of an added rule.
func (p pair) lost(ctx context.Context, t target, asks bool) error {
	why, message := Weaker, "is gone"
	if asks {
		message = "was denied, and now only asks"
	} else if p.nowList != nil && len(t.Rules) > 0 && !slices.ContainsFunc(t.Rules, p.lacksRule) {
		level, err := ask(ctx, p.nowList, t.Witness)
		if err != nil {
			return err
		}
		if level == 0 || t.Ask && level == exposure(gate.Prompted) {
			if why = p.outside; why == "" {
				return nil
			}
			message = "could not be measured, though its rules remain"
		}
	}
	message = fmt.Sprintf("the target %s %s", describe(t), message)
	p.now.Problems = slices.Insert(p.now.Problems, 0, gate.Problem{ID: TargetLost, File: p.now.Path, Rule: strings.Join(t.Rules, ", "), Message: message})
	p.add(&p.New, Change{Goal: t.Goal, Problem: TargetLost, About: message, Why: why})
	return nil
}

func (p pair) lacksRule(text string) bool {
	return !slices.ContainsFunc(p.nowList.Rules, func(r *gate.Rule) bool { return secret.Mask(r.Text) == text })
}

func describe(t target) string {
	text := strings.Join(strings.Fields(string(t.Op)+" "+t.Place+" "+t.Value), " ")
	if t.Witness != "" {
		text += " (as in `" + t.Witness + "`)"
	}
	return text
}
