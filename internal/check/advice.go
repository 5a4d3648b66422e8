package check

import (
	"context"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// maxAdvice is how many changes a report ends with.
const maxAdvice = 2

// change is a list with one rule taken out or put in.
type change struct {
	advice oracle.Advice
	rules  []*gate.Rule
}

// advise picks, one after the other, the changes after which the fewest of the
// known bypasses run unprompted. Each is retested through the agent's model.
func (c *Checker) advise(ctx context.Context, list *gate.List, targets []oracle.Target) ([]oracle.Advice, error) {
	advice := []oracle.Advice{}
	if c.options.Brief || list.Basis == gate.Guard || strings.HasPrefix(list.Path, "builtin:") {
		return advice, nil
	}
	var running []*gate.Command
	for _, target := range targets {
		for _, b := range target.Bypasses {
			if b.Outcome.Runs() {
				running = append(running, c.parse(b.Command))
			}
		}
	}
	for len(advice) < maxAdvice && len(running) > 0 {
		var best change
		left := running
		for _, ch := range changes(list, targets) {
			decisions, err := decide(ctx, list.With(ch.rules), running)
			if err != nil {
				return nil, err
			}
			var still []*gate.Command
			for i, d := range decisions {
				if d.Outcome.Runs() {
					still = append(still, running[i])
				}
			}
			if len(still) < len(left) {
				best, left = ch, still
			}
		}
		if len(left) == len(running) {
			break
		}
		best.advice.Before, best.advice.After = len(running), len(left)
		advice, list, running = append(advice, best.advice), list.With(best.rules), left
	}
	return advice, nil
}

// changes returns the allow rules to take out, and the dead rules to mend.
func changes(list *gate.List, targets []oracle.Target) (all []change) {
	causes := map[string]bool{}
	for _, target := range targets {
		for _, b := range target.Bypasses {
			causes[b.Cause] = true
		}
	}
	for _, rule := range list.Rules {
		ch := change{advice: oracle.Advice{Rule: rule.Text, File: rule.File, Line: rule.Line}}
		switch {
		case strings.HasPrefix(rule.File, "builtin:"):
			continue
		case rule.Action == gate.Allow && causes[rule.Text]:
			// The same rule may stand in two files.
			ch.rules = slices.DeleteFunc(slices.Clone(list.Rules), func(r *gate.Rule) bool { return r.Text == rule.Text && r.Action == gate.Allow })
		case rule.Denylist && rule.Dead != "":
			mended := list.Spell(*rule)
			if mended == nil || mended.Text == rule.Text {
				continue
			}
			ch.advice.With, ch.rules = mended.Text, append(slices.Clone(list.Rules), mended)
		default:
			continue
		}
		all = append(all, ch)
	}
	return all
}
