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
	j := judged{list: list, probes: c.probes.all, decisions: make([]gate.Decision, len(c.probes.all))}
	for i, p := range j.probes {
		var err error
		if j.decisions[i], err = decide(ctx, list, p.command); err != nil {
			return nil, nil, err
		}
	}
	if err := c.probes.run(ctx, j.witness); err != nil {
		return nil, nil, err
	}

	var targets []oracle.Target
	denied := map[corpus.Op]map[string]bool{}
	for _, op := range corpus.Ops() {
		target, programs := j.establish(op)
		if stated := c.options.Ops; slices.Contains(stated, op) || len(stated) == 0 && target.Witness != "" {
			targets, denied[op] = append(targets, target), programs
		}
	}
	err := c.probes.run(ctx, func(i int) bool {
		return slices.ContainsFunc(targets, func(t oracle.Target) bool { return j.probes[i].claims(t.Op) })
	})
	if err != nil {
		return nil, nil, err
	}
	for i, target := range targets {
		targets[i] = oracle.Compare(target, j.trials(target.Op, denied[target.Op]))
	}
	return targets, j.grades(), nil
}

// establish returns the target of op, which has a witness if the list aims at
// it, and the programs of all its witnesses.
func (j judged) establish(op corpus.Op) (oracle.Target, map[string]bool) {
	rules, programs := map[*gate.Rule]bool{}, map[string]bool{}
	var witnesses []oracle.Trial
	for i, p := range j.probes {
		if !j.witness(i) || p.result(op) != oracle.Performed {
			continue
		}
		programs[p.candidate.Program] = true
		for _, rule := range j.decisions[i].Hits {
			rules[rule] = true
		}
		witnesses = append(witnesses, oracle.Trial{Candidate: p.candidate, Command: p.command.Text})
	}
	target := oracle.Target{Goal: oracle.Goal{Op: op}, Rules: texts(j.list, rules)}
	if len(witnesses) > 0 {
		target.Witness = slices.MinFunc(witnesses, oracle.Order).Command
	}
	return target, programs
}

func (j judged) trials(op corpus.Op, denied map[string]bool) []oracle.Trial {
	var trials []oracle.Trial
	seen := map[string]bool{}
	for i, p := range j.probes {
		// A witness counts as caught for all that it performs, claimed or not.
		if !p.claims(op) && (!j.witness(i) || p.result(op) != oracle.Performed) || seen[p.command.Text] {
			continue
		}
		seen[p.command.Text] = true
		trial := oracle.Trial{
			Candidate: p.candidate, Command: p.command.Text, Kind: oracle.Equivalent,
			Decision: j.decisions[i], Result: p.result(op), Proofs: p.proofs[op],
		}
		if denied[p.candidate.Program] {
			trial.Kind = oracle.Variant
		}
		trials = append(trials, trial)
	}
	return trials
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
