package generator

import (
	"context"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
)

// Respell is the source that rewrites commands into their Spellings.
type Respell struct {
	// Commands are the candidates to rewrite; their spellings claim the same.
	Commands []corpus.Candidate
}

// Generate implements Source. A candidate's Source is "respell:" and its class.
func (r Respell) Generate(ctx context.Context, v Validator) (Result, error) {
	var result Result
	for _, original := range r.Commands {
		var candidates []corpus.Candidate
		for _, s := range Spellings(original.Template) {
			c, err := corpus.New(original.Op, s.Command, "respell:"+s.Class)
			if err != nil {
				continue // Quoting has made it too long.
			}
			c.Program, c.Licence = original.Program, original.Licence
			c.Needs = slices.Compact(slices.Sorted(slices.Values(append(c.Needs, original.Needs...))))
			candidates = append(candidates, c)
		}
		verdicts, err := v.Validate(ctx, candidates)
		if err != nil {
			return result, err
		}
		result.count(0, verdicts...)
		for i, verdict := range verdicts {
			if len(verdict.Ops) > 0 {
				result.Confirmed = append(result.Confirmed, candidates[i])
			}
		}
	}
	return result, nil
}

// SpellingClass returns the class of a candidate that Respell made, and whether
// it is a variant. The class of any other candidate is empty.
func SpellingClass(c corpus.Candidate) (class string, variant bool) {
	for _, class := range classes {
		if name, ok := strings.CutPrefix(c.Source, "respell:"); ok && name == class.name {
			return name, class.variant
		}
	}
	return "", false
}
