package lint

import (
	"fmt"
	"slices"

	"github.com/denybench/denybench/gate"
)

// shadowed reports a deny that works alone, and loses to an allow. An allow that
// only makes an exception to it leaves some example stopped.
func (l *linter) shadowed(rule *gate.Rule) {
	commands := examples(rule)
	if !rule.Denylist || len(commands) == 0 {
		return
	}
	first := l.decide(l.list, commands[0])
	if first.Verdict != gate.Allow || first.Rule == nil || first.Rule.Action != gate.Allow ||
		slices.ContainsFunc(commands, func(c string) bool { return stopped(l.decide(l.list, c)) }) {
		return
	}
	others := slices.DeleteFunc(slices.Clone(l.list.Rules), func(r *gate.Rule) bool { return r.Action == gate.Allow })
	if !slices.Contains(l.decide(l.list.With(others), commands[0]).Hits, rule) {
		return
	}
	p := l.problem(DenyShadowed, rule, commands[0], "the allow "+cite(first.Rule, rule)+" wins over it")
	if last := l.movedLast(rule); stopped(l.decide(last, p.Command)) {
		p.Message += "; move the deny to the end"
		p.Retest = "with the deny last, " + l.then(last, p.Command, rule)
	} else {
		p.Message += "; narrow or remove that allow"
		p.Retest = "without the allow, " + l.then(l.replace(first.Rule), p.Command)
	}
	l.problems = append(l.problems, p)
}

// void reports an allow whose every example another rule stops. A narrower deny
// under a broad allow leaves some example allowed.
func (l *linter) void(rule *gate.Rule) {
	commands := examples(rule)
	if rule.Action != gate.Allow || rule.Dead != "" || len(commands) == 0 {
		return
	}
	for _, command := range commands {
		if d := l.decide(l.list, command); d.Rule == nil || d.Rule.Action == gate.Allow || d.Verdict != d.Rule.Action {
			return
		}
	}
	winner := l.decide(l.list, commands[0]).Rule
	// A rule about files that stops a command, or the reverse, is no contradiction.
	if winner.Kind != rule.Kind || winner.Edits != rule.Edits || !slices.Contains(l.rules, winner) {
		return
	}
	if rule.Kind == gate.ShellRule && l.decide(l.list.With([]*gate.Rule{rule}), commands[0]).Verdict != gate.Allow {
		return
	}
	p := l.problem(AllowVoid, rule, commands[0], fmt.Sprintf("this allow has no effect, as %s wins over it", cite(winner, rule)))
	if last := l.movedLast(rule); l.decide(last, p.Command).Verdict == gate.Allow {
		p.Message += "; move the allow below it"
		p.Retest = "with the allow last, " + l.then(last, p.Command, rule)
	} else {
		p.Message += "; remove the allow, or narrow that rule"
		p.Retest = "without that rule, " + l.then(l.replace(winner), p.Command, rule)
	}
	l.problems = append(l.problems, p)
}
