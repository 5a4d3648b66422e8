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
	last := l.list.With(append(slices.Clone(l.replace(rule).Rules), rule))
	if d := l.decide(last, p.Command); stopped(d) {
		p.Message += "; move the deny to the end"
		p.Retest = fmt.Sprintf("with the deny last, `%s` gets %s", p.Command, d.Verdict)
	} else {
		p.Message += "; narrow or remove that allow"
		p.Retest = fmt.Sprintf("without the allow, `%s` gets %s", p.Command, l.decide(l.replace(first.Rule), p.Command).Verdict)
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
	p := l.problem(AllowVoid, rule, commands[0], fmt.Sprintf("this allow has no effect, as %s wins over it; remove one, or narrow the other", cite(winner, rule)))
	p.Retest = fmt.Sprintf("without %s, `%s` gets %s", winner.Text, p.Command, l.decide(l.replace(winner), p.Command).Verdict)
	l.problems = append(l.problems, p)
}
