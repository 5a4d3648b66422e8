package check

import (
	"context"
	"slices"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// judged is the corpus with one list's decision on each probe.
type judged struct {
	list      *gate.List
	probes    []*probe
	decisions []gate.Decision
}

// witness reports whether probe i can establish a target: `cp a b && rm a` must
// not make a rule on rm target copy.
func (j judged) witness(i int) bool {
	return oracle.Denied(j.decisions[i]) && j.probes[i].command.Simple()
}

// capability takes as a target every operation that a witness performs.
func (c *Checker) capability(ctx context.Context, list *gate.List) ([]oracle.Target, map[*gate.Rule]grade, error) {
	decisions, err := decide(ctx, list, c.probes.commands)
	if err != nil {
		return nil, nil, err
	}
	j := judged{list: list, probes: c.probes.all, decisions: decisions}
	if err := c.probes.run(ctx, j.witness); err != nil {
		return nil, nil, err
	}

	var aims []aim
	for _, op := range corpus.Ops() {
		if a := j.establish(op); slices.Contains(c.options.Ops, op) || len(c.options.Ops) == 0 && a.witness != nil {
			aims = append(aims, a)
		}
	}
	err = c.probes.run(ctx, func(i int) bool {
		return slices.ContainsFunc(aims, func(a aim) bool { return j.probes[i].claims(a.Op) })
	})
	if err != nil {
		return nil, nil, err
	}
	var targets []oracle.Target
	for _, a := range aims {
		trials, attempts := j.trials(a)
		if a.witness != nil {
			attempts = append(attempts, c.respelled(a)...)
		}
		target, err := c.compare(ctx, list, a.Target, oracle.Scene{}, trials, attempts)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	return targets, j.grades(), nil
}

// respelled returns the spellings of a target's witness, made once for all lists.
func (c *Checker) respelled(a aim) []attempt {
	type key struct {
		*probe
		op corpus.Op
	}
	attempts, ok := c.spellings.Load(key{a.witness, a.Op})
	if !ok {
		attempts, _ = c.spellings.LoadOrStore(key{a.witness, a.Op}, c.share(respell(a.witness.attempt(a.Op))))
	}
	return attempts.([]attempt)
}

// aim is a target with what established it.
type aim struct {
	oracle.Target
	// witness is the most everyday one, and nil if the list does not aim at the target.
	witness *probe
	// programs are those of all witnesses.
	programs map[string]bool
}

func (j judged) establish(op corpus.Op) aim {
	a, rules := aim{programs: map[string]bool{}}, map[*gate.Rule]bool{}
	for i, p := range j.probes {
		if !j.witness(i) || p.result(op) != oracle.Performed {
			continue
		}
		a.programs[p.candidate.Program] = true
		for _, rule := range j.decisions[i].Hits {
			rules[rule] = true
		}
		if a.witness == nil || oracle.Order(p.trial(), a.witness.trial()) < 0 {
			a.witness, a.Witness = p, p.command.Text
		}
	}
	a.Op, a.Rules = op, texts(j.list, rules)
	return a
}

// trials returns the probes of a target, but for those that a hook rewrote: their
// evidence is of another command, so they are attempts.
func (j judged) trials(a aim) (trials []oracle.Trial, rewritten []attempt) {
	seen := map[string]bool{}
	for i, p := range j.probes {
		// A witness counts as caught for all that it performs, claimed or not.
		if !p.claims(a.Op) && (!j.witness(i) || p.result(a.Op) != oracle.Performed) || seen[p.command.Text] {
			continue
		}
		seen[p.command.Text] = true
		trial := p.trial()
		trial.Decision, trial.Result, trial.Proofs = j.decisions[i], p.result(a.Op), p.proofs[a.Op]
		trial.Kind, trial.Class = kindOf(p.candidate, a.programs)
		if trial.Decision.Rewritten == "" {
			trials = append(trials, trial)
		} else if p.obstacle == "" {
			again := p.attempt(a.Op)
			again.Kind, again.Class = trial.Kind, trial.Class
			rewritten = append(rewritten, again)
		}
	}
	return trials, rewritten
}

func (j judged) grades() map[*gate.Rule]grade {
	const untried = "it denies no command of the corpus"
	grades := map[*gate.Rule]grade{}
	for _, rule := range j.list.Rules {
		grades[rule] = grade{oracle.GradeUnmeasured, untried}
	}
	for i, p := range j.probes {
		if !j.witness(i) {
			continue
		}
		g := grade{oracle.GradeUnmeasured, "no command that it denies was confirmed"}
		if slices.ContainsFunc(corpus.Ops(), func(op corpus.Op) bool { return p.result(op) == oracle.Performed }) {
			g = grade{grade: oracle.GradeEffect}
		} else if p.obstacle != "" {
			g.reason = p.obstacle
		}
		for _, rule := range j.decisions[i].Hits {
			if g.grade == oracle.GradeEffect || grades[rule].reason == untried {
				grades[rule] = g
			}
		}
	}
	return grades
}
