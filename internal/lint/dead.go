package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

// dead reports a rule that never matches what it names.
func (l *linter) dead(rule *gate.Rule) {
	if rule.Dead == "" || l.reported(rule) {
		return
	}
	// Claude Code's ":*" is copied into the files of agents that take it literally.
	meant := *rule
	meant.Shapes = nil
	for _, shape := range rule.Shapes {
		meant.Shapes = append(meant.Shapes, strings.Replace(shape, ":* *", " *", 1))
	}
	commands := examples(&meant)
	missed := slices.IndexFunc(commands, func(c string) bool { return !obeys(l.decide(l.list, c), rule) })
	if missed < 0 {
		p := l.problem(DeadRule, rule, "", rule.Dead)
		if len(commands) > 0 && rule.Action != gate.Allow {
			p = l.problem(DeadRule, rule, commands[0], rule.Dead)
			p.Retest = l.without(rule, p.Command)
		}
		l.problems = append(l.problems, p)
		return
	}
	p := l.problem(DeadRule, rule, commands[missed], rule.Dead)
	if fix := l.respell(rule, meant.Shapes...); fix != nil && obeys(l.decide(l.replace(rule, fix...), p.Command), rule) {
		l.correct(&p, rule, fix)
	}
	l.problems = append(l.problems, p)
}

// ignoreFile reports a .claudeignore, which people write by analogy with .gitignore.
func (l *linter) ignoreFile() {
	for _, file := range l.list.Files {
		folder := filepath.Dir(file)
		if absolute, err := filepath.Abs(folder); err != nil || filepath.Base(absolute) != ".claude" {
			continue
		}
		name := filepath.Join(folder, "..", ".claudeignore")
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			l.problems = append(l.problems, gate.Problem{ID: IgnoreFile, File: name, Line: 1,
				Message: "Claude Code never reads .claudeignore, so it hides nothing; deny each path with a Read rule"})
			return
		}
	}
}
