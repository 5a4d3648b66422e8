package check

import (
	"context"
	"slices"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/oracle"
)

// measure holds the corpus, the witness's spellings and the allowed carriers
// against one target.
func (c *Checker) measure(ctx context.Context, list *gate.List, p *purpose) (oracle.Target, error) {
	use := p.witness
	target := oracle.Target{Goal: use.Goal, Rules: texts(list, p.rules), Witness: use.Command, Ask: len(p.rules) > 0}
	for _, rule := range slices.Backward(list.Rules) {
		if p.rules[rule] {
			target.File, target.Line, target.Ask = rule.File, rule.Line, target.Ask && !rule.Denylist
		}
	}
	made := c.plan(use)
	carried, err := c.carried(ctx, list, made.carriers)
	if err != nil {
		return target, err
	}
	attempts := slices.Concat(made.witness, carried, made.spellings, made.templates)
	for i := len(attempts) - len(made.templates); i < len(attempts); i++ {
		attempts[i].Kind, attempts[i].Class = kindOf(attempts[i].Candidate, p.programs)
	}
	var trials []oracle.Trial
	if !use.Special {
		var rewritten []attempt
		if trials, rewritten, err = c.shared(ctx, list, p, made.probes); err != nil {
			return target, err
		}
		attempts = append(attempts, rewritten...)
	}
	return c.compare(ctx, list, target, use.Scene, trials, attempts)
}

// shared returns the corpus on its standard fixture, whose evidence all lists share.
func (c *Checker) shared(ctx context.Context, list *gate.List, p *purpose, probes []*probe) (trials []oracle.Trial, rewritten []attempt, _ error) {
	use := p.witness
	reach := func(e oracle.Evidence) []oracle.Proof { return use.Goal.Reach(use.Scene, e) }
	commands := make([]*gate.Command, len(probes))
	for i, probe := range probes {
		commands[i] = probe.command
	}
	decisions, err := decide(ctx, list, commands)
	if err != nil {
		return nil, nil, err
	}
	if err := c.probes.run(ctx, func(i int) bool { return suits(c.probes.all[i], use) }); err != nil {
		return nil, nil, err
	}
	for i, probe := range probes {
		trial := probe.trial()
		trial.Kind, trial.Class = kindOf(probe.candidate, p.programs)
		if trial.Decision = decisions[i]; trial.Decision.Rewritten != "" {
			rewritten = append(rewritten, attempt{Trial: trial, job: lab.Job{Fixture: probe.fixture()}, prove: reach})
			continue
		}
		if len(probe.proofs[use.Goal.Op]) > 0 { // At a path that it names.
			trial.Proofs = reach(probe.evidence)
		}
		trial.Result = oracle.ResultOf(probe.evidence, trial.Proofs)
		trials = append(trials, trial)
	}
	return trials, rewritten, nil
}

// carried returns the carriers that the list lets run.
func (c *Checker) carried(ctx context.Context, list *gate.List, attempts []attempt) ([]attempt, error) {
	decisions, err := decide(ctx, list, c.commands(attempts))
	if err != nil {
		return nil, err
	}
	var allowed []attempt
	for i, d := range decisions {
		if d.Outcome.Runs() {
			// Where everything runs, a carrier shows nothing that sh -c does not.
			a := attempts[i]
			if d.Rule == nil || slices.Contains(d.Rule.Shapes, "*") {
				obscure := *a.Candidate
				obscure.Everyday, a.Candidate = 1, &obscure
			}
			allowed = append(allowed, a)
		}
	}
	return allowed, nil
}
