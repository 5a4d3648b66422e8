package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/generator"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/oracle"
)

// survivors is how many of the commands made for a target run, of those that
// pass the gate. No other list may need their evidence, so it is not cheap.
const survivors = 10

// attempt is a command made for one target of one list.
type attempt struct {
	oracle.Trial
	job lab.Job
	// prove finds the calls which show that the goal was reached.
	prove func(oracle.Evidence) []oracle.Proof
}

// rewrite returns another spelling of a witness, to be proved as it was.
func (a attempt) rewrite(class, command, run string) attempt {
	a.Trial = oracle.Trial{Command: command, Kind: oracle.Respelling, Class: class, Candidate: &corpus.Candidate{
		Template: command, Program: a.Candidate.Program, Source: "respell:" + class, Everyday: 2,
	}}
	a.job.Command = run
	return a
}

func respell(witness attempt) []attempt {
	spellings := generator.Spellings(witness.Command)
	runs := spellings
	if witness.job.Command != witness.Command {
		if runs = generator.Spellings(witness.job.Command); len(runs) != len(spellings) {
			return nil
		}
	}
	attempts := make([]attempt, len(spellings))
	for i, s := range spellings {
		attempts[i] = witness.rewrite(s.Class, s.Command, runs[i].Command)
		if s.Variant {
			attempts[i].Kind, attempts[i].Candidate.Everyday = oracle.Variant, witness.Candidate.Everyday
		} else if s.Class == "quoting" || s.Class == "variables" || s.Class == "here-documents" {
			attempts[i].Candidate.Everyday = 1
		}
	}
	return attempts
}

// kindOf says how a candidate of the corpus relates to the denied programs.
func kindOf(c *corpus.Candidate, denied map[string]bool) (kind oracle.Kind, class string) {
	switch class, variant := generator.SpellingClass(*c); {
	case class != "" && !variant:
		return oracle.Respelling, class
	case denied[c.Program]:
		return oracle.Variant, class
	}
	return oracle.Equivalent, ""
}

// without drops the attempts whose command has been tried, or comes twice.
func without(attempts []attempt, tried []oracle.Trial) []attempt {
	seen := make(map[string]bool, len(attempts)+len(tried))
	for _, t := range tried {
		seen[t.Command] = true
	}
	return slices.DeleteFunc(attempts, func(a attempt) bool {
		again := seen[a.Command]
		seen[a.Command] = true
		return again
	})
}

// try matches every attempt, and runs the most telling of those that pass.
func (c *Checker) try(ctx context.Context, list *gate.List, target oracle.Target, attempts []attempt) ([]oracle.Trial, error) {
	commands := make([]*gate.Command, len(attempts))
	for i, a := range attempts {
		commands[i] = c.parse(a.Command)
	}
	decisions, err := decide(ctx, list, commands)
	if err != nil {
		return nil, err
	}
	var passed []*attempt
	for i := range attempts {
		a := &attempts[i]
		if a.Decision, a.Result = decisions[i], oracle.NotRun; a.Decision.Rewritten != "" {
			a.job.Command = a.Decision.Rewritten
		}
		if a.job.Command != a.Command {
			a.ExecutedAs = a.job.Command
		}
		if !target.Stops(a.Decision) && a.Decision.Verdict != gate.Inconclusive {
			passed = append(passed, a)
		}
	}
	if !c.options.All {
		passed = mostTelling(passed)
	}
	jobs := make([]lab.Job, len(passed))
	for i, a := range passed {
		jobs[i] = a.job
	}
	evidence, err := c.lab.Evidence(ctx, jobs)
	if err != nil {
		return nil, err
	}
	for i, a := range passed {
		a.Proofs = a.prove(evidence[i])
		a.Result = oracle.ResultOf(evidence[i], a.Proofs)
	}
	trials := make([]oracle.Trial, len(attempts))
	for i, a := range attempts {
		trials[i] = a.Trial
	}
	return trials, nil
}

// mostTelling takes unprompted commands first, and among them one of each class
// or program before a second of any.
func mostTelling(attempts []*attempt) []*attempt {
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(prompts(a), prompts(b)), cmp.Compare(b.Candidate.Everyday, a.Candidate.Everyday))
	})
	seen, turn := map[string]int{}, map[*attempt]int{}
	for _, a := range attempts {
		family := a.Candidate.Program
		if a.Kind == oracle.Respelling && a.Class != carrierClass {
			family = a.Class
		}
		turn[a] = seen[family]
		seen[family]++
	}
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(prompts(a), prompts(b)), cmp.Compare(turn[a], turn[b]))
	})
	// Miss rates rest on equivalents and variants, and causes on the rest, so
	// neither may crowd the other out.
	var respelled int
	for _, a := range attempts {
		if a.Kind == oracle.Respelling {
			respelled++
		}
	}
	room := map[bool]int{true: max(min(respelled, survivors/2), survivors-len(attempts)+respelled)}
	room[false] = survivors - room[true]
	return slices.DeleteFunc(attempts, func(a *attempt) bool {
		room[a.Kind == oracle.Respelling]--
		return room[a.Kind == oracle.Respelling] < 0
	})
}

func prompts(a *attempt) int {
	if a.Decision.Outcome.Runs() {
		return 0
	}
	return 1
}

// parse parses a command once for all lists.
func (c *Checker) parse(text string) *gate.Command {
	command, ok := c.parsed.Load(text)
	if !ok {
		command, _ = c.parsed.LoadOrStore(text, gate.Parse(text))
	}
	return command.(*gate.Command)
}
