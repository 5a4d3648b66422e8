package lint

import (
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

// dead reports a rule that never matches what it names.
func (l *linter) dead(rule *gate.Rule) *gate.Problem {
	if !l.newlyDead(rule) {
		return nil
	}
	// Claude Code's ":*" is copied into the files of agents that take it literally.
	meant := *rule
	meant.Shapes = nil
	for _, shape := range rule.Shapes {
		meant.Shapes = append(meant.Shapes, strings.Replace(shape, ":* *", " *", 1))
	}
	commands := examples(&meant)
	missed := slices.IndexFunc(commands, func(c string) bool { return !obeys(l.decide(l.today, c), rule) })
	if missed < 0 {
		p := l.problem(DeadRule, rule, "", rule.Dead)
		if len(commands) > 0 && rule.Action != gate.Allow {
			p = l.problem(DeadRule, rule, commands[0], rule.Dead)
			p.Retest = l.without(rule, p.Command)
		}
		return p
	}
	p := l.problem(DeadRule, rule, commands[missed], rule.Dead)
	if fix := l.respell(rule, meant.Shapes...); fix != nil && obeys(l.decide(replace(rule, fix...), p.Command), rule) {
		l.correct(p, rule, fix)
	}
	return p
}

// deadUnshown reports a dead rule with no command to show it.
func (l *linter) deadUnshown(rule *gate.Rule) *gate.Problem {
	if !l.newlyDead(rule) {
		return nil
	}
	return l.problem(DeadRule, rule, "", rule.Dead)
}

func (l *linter) newlyDead(rule *gate.Rule) bool {
	return rule.Dead != "" && !l.reported[position{rule.File, rule.Line, rule.Text}]
}
