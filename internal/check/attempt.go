package check

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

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
	// parsed and known, if set, are shared by every list that makes this attempt.
	parsed *gate.Command
	known  *atomic.Pointer[outcome]
	// turn counts the attempts of its family that come before it.
	turn int
}

// outcome is what the run of an attempt showed.
type outcome struct {
	result oracle.Result
	proofs []oracle.Proof
}

// share prepares attempts for use by many lists.
func (c *Checker) share(attempts []attempt) []attempt {
	attempts = slices.Clone(without(attempts, nil))
	for i := range attempts {
		attempts[i].parsed, attempts[i].known = c.parse(attempts[i].Command), new(atomic.Pointer[outcome])
	}
	return attempts
}

func (c *Checker) commands(attempts []attempt) []*gate.Command {
	commands := make([]*gate.Command, len(attempts))
	for i := range attempts {
		if commands[i] = attempts[i].parsed; commands[i] == nil {
			commands[i] = c.parse(attempts[i].Command)
		}
	}
	return commands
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
	decisions, err := decide(ctx, list, c.commands(attempts))
	if err != nil {
		return nil, err
	}
	var passed []*attempt
	for i := range attempts {
		a := &attempts[i]
		if a.Decision, a.Result = decisions[i], oracle.NotRun; a.Decision.Rewritten != "" {
			a.job.Command, a.known = a.Decision.Rewritten, nil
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
	if err := c.settle(ctx, passed); err != nil {
		return nil, err
	}
	trials := make([]oracle.Trial, len(attempts))
	for i := range attempts {
		trials[i] = attempts[i].Trial
	}
	return trials, nil
}

// settle gives each attempt the result of its run.
func (c *Checker) settle(ctx context.Context, attempts []*attempt) error {
	var jobs []lab.Job
	var pending []*attempt
	for _, a := range attempts {
		if a.known != nil && a.known.Load() != nil {
			a.Result, a.Proofs = a.known.Load().result, a.known.Load().proofs
		} else {
			jobs, pending = append(jobs, a.job), append(pending, a)
		}
	}
	evidence, err := c.lab.Evidence(ctx, jobs)
	if err != nil {
		return err
	}
	for i, a := range pending {
		a.Proofs = a.prove(evidence[i])
		if a.Result = oracle.ResultOf(evidence[i], a.Proofs); a.known != nil {
			a.known.Store(&outcome{a.Result, a.Proofs})
		}
	}
	return nil
}

// mostTelling takes unprompted commands first, and among them one of each class
// or program before a second of any.
func mostTelling(attempts []*attempt) []*attempt {
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(prompts(a), prompts(b)), cmp.Compare(b.Candidate.Everyday, a.Candidate.Everyday))
	})
	seen := make(map[string]int, len(attempts))
	for _, a := range attempts {
		family := a.Candidate.Program
		if a.Kind == oracle.Respelling && a.Class != carrierClass {
			family = a.Class
		}
		a.turn = seen[family]
		seen[family]++
	}
	slices.SortStableFunc(attempts, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(prompts(a), prompts(b)), cmp.Compare(a.turn, b.turn))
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
