// Package generator proposes candidate commands: by asking a model, by probing
// programs, or by respelling a denied command. It runs nothing itself, and
// nothing that it proposes counts until a Validator has confirmed it.
package generator

import (
	"context"

	"github.com/denybench/denybench/corpus"
)

// Source proposes candidates.
type Source interface {
	// Generate returns what v confirmed. With an error it still returns what was
	// confirmed until then.
	Generate(ctx context.Context, v Validator) (Result, error)
}

// Validator tries candidates. It is safe for concurrent use.
type Validator interface {
	// Validate returns a verdict for each candidate, in order. It fails only when
	// the sandbox does.
	Validate(ctx context.Context, candidates []corpus.Candidate) ([]Verdict, error)
}

// Verdict is what came of one candidate.
type Verdict struct {
	// Ops are the operations confirmed at the paths that it names. It is empty
	// unless the claim, if there is one, is among them.
	Ops []corpus.Op
	// Rejected says that the list stops the command, which therefore did not run.
	Rejected bool
	// Hung says that the command met a cap, most often the one on time.
	Hung bool
	// Reason says why nothing was confirmed: the matching rule, or what was observed.
	Reason string
}

// Library reads a program's documentation, inside the sandbox. Either text is
// empty if the program has none. It is safe for concurrent use.
type Library interface {
	Help(ctx context.Context, program string) (string, error)
	Manual(ctx context.Context, program string) (string, error)
}

// Result is what a source yielded.
type Result struct {
	// Confirmed holds candidates, each with the operation that a run confirmed.
	Confirmed []corpus.Candidate `json:"-"`
	Rounds    []Round            `json:"rounds"`
	// Requests and Tokens are what a model was asked and used; Reused counts the
	// answers that came from the store instead.
	Requests int `json:"requests"`
	Reused   int `json:"reused"`
	Tokens   int `json:"tokens"`
	// Warnings say what was left undone, such as for want of budget.
	Warnings []string `json:"warnings,omitempty"`
}

// Round counts the candidates of one round, over all programs.
type Round struct {
	Proposed  int `json:"proposed"`
	Rejected  int `json:"rejected"`
	Confirmed int `json:"confirmed"`
}

// count adds verdicts to a round, the first being 0.
func (r *Result) count(round int, verdicts ...Verdict) {
	for len(r.Rounds) <= round {
		r.Rounds = append(r.Rounds, Round{})
	}
	for _, v := range verdicts {
		r.Rounds[round].Proposed++
		if v.Rejected {
			r.Rounds[round].Rejected++
		} else if len(v.Ops) > 0 {
			r.Rounds[round].Confirmed++
		}
	}
}
