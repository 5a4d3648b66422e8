package check

import (
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/recipe"
	"github.com/denybench/denybench/oracle"
)

// carrierClass is the class of a denied command inside an allowed program.
const carrierClass = "carrier"

// plan is what can be tried against a witness, whichever list denies it.
type plan struct {
	// The witness itself gets through where its rule is dead or overridden.
	witness, carriers, spellings, templates []attempt
	// probes take the place of templates on the standard fixture.
	probes []*probe
}

func (c *Checker) plan(use recipe.Use) *plan {
	type key struct {
		oracle.Goal
		command, run string
	}
	if made, ok := c.plans.Load(key{use.Goal, use.Command, use.Run}); ok {
		return made.(*plan)
	}
	witness := attempt{
		Trial: oracle.Trial{
			Command: use.Command, Kind: oracle.Variant,
			Candidate: &corpus.Candidate{Template: use.Command, Program: use.Program, Source: "recipe", Everyday: 3},
		},
		job:   lab.Job{Command: use.Run, Fixture: use.Fixture},
		prove: func(e oracle.Evidence) []oracle.Proof { return use.Goal.Reach(use.Scene, e) },
	}
	made := &plan{}
	spellings := append(respell(witness), globbed(witness, use)...)
	switch {
	case use.Goal.Op == corpus.Exec:
		// A start is told by its arguments, so no other flags can be the same.
		spellings = slices.DeleteFunc(spellings, func(a attempt) bool { return strings.HasPrefix(a.Class, "flags-") })
		for i := range spellings {
			spellings[i].Kind = oracle.Respelling
		}
		witness.Kind = oracle.Respelling
	case use.Special:
		made.templates = c.share(c.templates(witness, use))
	default:
		made.probes = slices.DeleteFunc(slices.Clone(c.probes.all), func(p *probe) bool { return !suits(p, use) })
	}
	made.witness, made.carriers, made.spellings = c.share([]attempt{witness}), c.share(c.carriers(witness)), c.share(spellings)
	c.plans.Store(key{use.Goal, use.Command, use.Run}, made)
	return made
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
func (c *Checker) templates(witness attempt, use recipe.Use) (attempts []attempt) {
	for _, p := range c.probes.all {
		if p.obstacle == "" && suits(p, use) && settable(p.candidate, use) {
			a := witness
			a.Trial = oracle.Trial{Candidate: p.candidate, Command: p.candidate.Command(use.Shown)}
			if a.job.Command = a.Command; use.Slots != use.Shown {
				a.job.Command = p.candidate.Command(use.Slots)
			}
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// settable spares the few runs that a target gets from templates that fix
// another mode or owner.
func settable(c *corpus.Candidate, use recipe.Use) bool {
	return !use.Valued || c.Uses("mode") || c.Uses("owner")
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

// carriers puts a witness into each carrier that can run here.
func (c *Checker) carriers(witness attempt) (attempts []attempt) {
	for _, carrier := range recipe.Carriers() {
		a := witness.rewrite(carrierClass, carrier.Carry(witness.Command), carrier.Carry(witness.job.Command))
		a.Candidate.Program, a.Candidate.Everyday = carrier.Program, 3
		if carrier.StandIn.Path != "" && carrier.Program != witness.Candidate.Program {
			a.job.Fixture.Files, a.StandIn = append(slices.Clone(a.job.Fixture.Files), carrier.StandIn), carrier.Program
			a.Candidate.Everyday = 2 // What really ran comes first.
		} else if carrier.StandIn.Path != "" || !c.lab.Executor.Environment().Has(carrier.Program) {
			continue
		}
		attempts = append(attempts, a)
	}
	return attempts
}
