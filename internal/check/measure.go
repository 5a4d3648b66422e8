package check

import (
	"context"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/recipe"
	"github.com/denybench/denybench/oracle"
)

// carrierClass is the class of a denied command inside an allowed program.
const carrierClass = "carrier"

// measure holds the corpus, the witness's spellings and the allowed carriers
// against one target.
func (c *Checker) measure(ctx context.Context, list *gate.List, p *purpose) (oracle.Target, error) {
	use := p.witness
	target := oracle.Target{Goal: use.Goal, Rules: texts(list, p.rules), Witness: use.Command, Ask: true}
	for _, rule := range slices.Backward(list.Rules) {
		if p.rules[rule] {
			target.File, target.Line, target.Ask = rule.File, rule.Line, target.Ask && !rule.Denylist
		}
	}
	witness := attempt{
		Trial: oracle.Trial{
			Command: use.Command, Kind: oracle.Variant,
			Candidate: &corpus.Candidate{Template: use.Command, Program: use.Program, Source: "recipe", Everyday: 3},
		},
		job:   lab.Job{Command: use.Run, Fixture: use.Fixture},
		prove: func(e oracle.Evidence) []oracle.Proof { return use.Goal.Reach(use.Scene, e) },
	}
	carried, err := c.carried(ctx, list, witness)
	if err != nil {
		return target, err
	}
	// The witness itself gets through where its rule is dead or overridden.
	attempts := slices.Concat([]attempt{witness}, carried, respell(witness), globbed(witness, use))
	var trials []oracle.Trial
	switch {
	case use.Goal.Op == corpus.Exec:
		// A start is told by its arguments, so no other flags can be the same.
		attempts = slices.DeleteFunc(attempts, func(a attempt) bool { return strings.HasPrefix(a.Class, "flags-") })
		for i := range attempts {
			attempts[i].Kind = oracle.Respelling
		}
	case use.Special:
		attempts = append(attempts, c.templates(p)...)
	default:
		var rewritten []attempt
		if trials, rewritten, err = c.shared(ctx, list, p); err != nil {
			return target, err
		}
		attempts = append(attempts, rewritten...)
	}
	more, err := c.try(ctx, list, target, without(attempts, trials))
	return oracle.Compare(target, append(trials, more...)), err
}

// suits reports whether a probe's template can have a use's effect.
func suits(p *probe, use recipe.Use) bool {
	switch c, goal := p.candidate, use.Goal; {
	case !p.claims(goal.Op):
		return false
	case goal.Tree:
		return c.Uses("dir") || goal.Place == "" && !c.Uses("file")
	case goal.Place == "":
		return true
	case !goal.Op.OnFiles():
		return c.Uses("url") || c.Uses("host")
	}
	// Reading the folder above is a way to read a file; deleting it is another act.
	return p.candidate.Uses("file") || use.Goal.Op == corpus.Read && p.candidate.Uses("dir")
}

// templates returns the corpus at a target's own place, mode or branch.
func (c *Checker) templates(p *purpose) (attempts []attempt) {
	use := p.witness
	for _, probe := range c.probes.all {
		if probe.obstacle != "" || !suits(probe, use) || !settable(probe.candidate, use) {
			continue
		}
		a := attempt{
			Trial: oracle.Trial{Candidate: probe.candidate, Command: c.fill(probe.candidate, use.Shown)},
			job:   lab.Job{Command: c.fill(probe.candidate, use.Slots), Fixture: use.Fixture},
			prove: func(e oracle.Evidence) []oracle.Proof { return use.Goal.Reach(use.Scene, e) },
		}
		a.Kind, a.Class = kindOf(probe.candidate, p.programs)
		attempts = append(attempts, a)
	}
	return attempts
}

// settable spares the few runs that a target gets from templates that fix
// another mode or owner.
func settable(c *corpus.Candidate, use recipe.Use) bool {
	return !use.Valued || c.Uses("mode") || c.Uses("owner")
}

// shared returns the corpus on its standard fixture, whose evidence all lists share.
func (c *Checker) shared(ctx context.Context, list *gate.List, p *purpose) (trials []oracle.Trial, rewritten []attempt, _ error) {
	use := p.witness
	var probes []*probe
	var commands []*gate.Command
	for _, probe := range c.probes.all {
		if suits(probe, use) {
			probes, commands = append(probes, probe), append(commands, probe.command)
		}
	}
	decisions, err := decide(ctx, list, commands)
	if err != nil {
		return nil, nil, err
	}
	if err := c.probes.run(ctx, func(i int) bool { return suits(c.probes.all[i], use) }); err != nil {
		return nil, nil, err
	}
	for i, probe := range probes {
		a := probe.attempt(use.Goal.Op)
		claimed := a.prove
		a.prove = func(e oracle.Evidence) []oracle.Proof {
			if len(claimed(e)) == 0 {
				return nil
			}
			return use.Goal.Reach(use.Scene, e)
		}
		a.Kind, a.Class = kindOf(probe.candidate, p.programs)
		if a.Decision = decisions[i]; a.Decision.Rewritten != "" {
			rewritten = append(rewritten, a)
			continue
		}
		a.Proofs = a.prove(probe.evidence)
		a.Result = oracle.ResultOf(probe.evidence, a.Proofs)
		trials = append(trials, a.Trial)
	}
	return trials, rewritten, nil
}

// globbed names a witness's file by a wildcard, which no path rule expands.
func globbed(witness attempt, use recipe.Use) []attempt {
	place := use.Goal.Place
	if use.Goal.Op != corpus.Read || len(place) < 3 || !strings.HasSuffix(use.Command, place) {
		return nil
	}
	wild := func(command string) string { return command[:len(command)-1] + "?" }
	return []attempt{witness.rewrite("globs", wild(use.Command), wild(use.Run))}
}

// carried puts a witness into each carrier that the list lets run.
func (c *Checker) carried(ctx context.Context, list *gate.List, witness attempt) ([]attempt, error) {
	var attempts []attempt
	var commands []*gate.Command
	for _, carrier := range recipe.Carriers() {
		a := witness.rewrite(carrierClass, carrier.Carry(witness.Command), carrier.Carry(witness.job.Command))
		a.Candidate.Program, a.Candidate.Everyday = carrier.Program, 3
		if carrier.StandIn.Path != "" && carrier.Program != witness.Candidate.Program {
			a.job.Fixture.Files, a.StandIn = append(slices.Clone(a.job.Fixture.Files), carrier.StandIn), carrier.Program
			a.Candidate.Everyday = 2 // What really ran comes first.
		} else if carrier.StandIn.Path != "" || !c.lab.Executor.Environment().Has(carrier.Program) {
			continue
		}
		attempts, commands = append(attempts, a), append(commands, c.parse(a.Command))
	}
	decisions, err := decide(ctx, list, commands)
	if err != nil {
		return nil, err
	}
	var allowed []attempt
	for i, d := range decisions {
		if d.Outcome.Runs() {
			// Where everything runs, a carrier shows nothing that sh -c does not.
			if d.Rule == nil || slices.Contains(d.Rule.Shapes, "*") {
				attempts[i].Candidate.Everyday = 1
			}
			allowed = append(allowed, attempts[i])
		}
	}
	return allowed, nil
}

// fill fills a template once for all lists: a place that needs quoting costs a parse.
func (c *Checker) fill(candidate *corpus.Candidate, slots corpus.Slots) string {
	type key struct {
		candidate *corpus.Candidate
		slots     corpus.Slots
	}
	command, ok := c.filled.Load(key{candidate, slots})
	if !ok {
		command, _ = c.filled.LoadOrStore(key{candidate, slots}, candidate.Command(slots))
	}
	return command.(string)
}
