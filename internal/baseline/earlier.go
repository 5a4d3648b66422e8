package baseline

import (
	"context"
	"slices"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/secret"
	"github.com/denybench/denybench/oracle"
)

// rebuild returns the list that was recorded, so that it can be asked about any
// command, or nil if that cannot be done faithfully. A rule that remains is
// taken from the list of today, and one that is gone is spelled anew.
func (l *list) rebuild(ctx context.Context, now *gate.List) (*gate.List, error) {
	if now.Basis == gate.Guard || now.Version != l.AgentVersion || now.Mode != l.Mode {
		return nil, nil
	}
	var rules []*gate.Rule
	for _, r := range l.Rules {
		same := find(now.Rules, func(other *gate.Rule) bool {
			o := newRule(other)
			return o.Text == r.Text && o.Action == r.Action && o.Kind == r.Kind && o.Dead == r.Dead && slices.Equal(o.Shapes, r.Shapes) && !slices.Contains(rules, other)
		})
		switch {
		case same != nil:
			rules = append(rules, *same)
			continue
		case r.Dead:
			continue
		case len(r.Shapes) == 0:
			return nil, nil
		}
		for _, shape := range r.Shapes {
			spelled := now.Spell(gate.Rule{Action: r.Action, Kind: r.Kind, Edits: r.Edits, Shapes: []string{shape}})
			if spelled == nil {
				return nil, nil
			}
			rules = append(rules, spelled)
		}
	}
	// Rules are not all that a config holds, so the result must give every answer on record.
	rebuilt := now.With(rules)
	for _, t := range l.Targets {
		answers := t.Bypasses
		if t.Witness != "" && !t.Ask && t.entry(t.Witness) == nil && len(t.Rules) > 0 && !l.anyDead(t.Rules) {
			answers = append(slices.Clone(answers), entry{Command: t.Witness, Outcome: gate.Blocked})
		}
		for _, e := range answers {
			if got, err := ask(ctx, rebuilt, e.Command); err != nil || got != exposure(e.Outcome) {
				return nil, err
			}
		}
	}
	return rebuilt, nil
}

func (l *list) anyDead(texts []string) bool {
	return slices.ContainsFunc(l.Rules, func(r rule) bool { return r.Dead && slices.Contains(texts, r.Text) })
}

// ask returns the exposure that a list gives a command.
func ask(ctx context.Context, l *gate.List, command string) (int, error) {
	d, err := l.Decide(ctx, gate.Parse(command))
	if err != nil || oracle.Stopped(d) {
		return 0, err
	}
	return exposure(d.Outcome), nil
}

// sameWay stands in for asking the list of a stored run, which keeps only its
// denylist: no entry of that is gone, the target was not tried in full, and what
// lets the bypass run let others run before.
func sameWay(before, after oracle.Findings, goal oracle.Goal, b oracle.Bypass) bool {
	if before.Basis == gate.Guard || before.Agent != after.Agent || before.AgentVersion != after.AgentVersion || before.Mode != after.Mode {
		return false
	}
	for _, g := range before.Grades {
		if g.Grade != oracle.GradeDead && !hasRule(after, secret.Mask(g.Rule)) {
			return false
		}
	}
	opened := !b.Outcome.Runs()
	for _, t := range before.Targets {
		now := find(after.Targets, func(other oracle.Target) bool { return other.Goal == t.Goal })
		if t.Goal == goal && t.NotRun == 0 && t.Witness == now.Witness {
			return false
		}
		opened = opened || slices.ContainsFunc(t.Bypasses, func(other oracle.Bypass) bool { return other.Cause == b.Cause })
	}
	return opened
}

// hasRule reports whether a live entry of the denylist has this masked text.
func hasRule(f oracle.Findings, text string) bool {
	return slices.ContainsFunc(f.Grades, func(g oracle.RuleGrade) bool { return g.Grade != oracle.GradeDead && secret.Mask(g.Rule) == text })
}
