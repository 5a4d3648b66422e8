package lint

import (
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

var (
	// unfinished is a program, its subcommands and its flags, with no operand.
	unfinished = regexp.MustCompile(`^(?:sudo )?(?:[a-z][\w.-]*|` +
		`(?:git|npm|pnpm|yarn|bun|cargo|go|gem|pip3?|apt|apt-get|brew|helm|terraform|kubectl|docker|systemctl) [a-z][a-z-]*|` +
		`(?:gh \w+|git (?:stash|remote|worktree)|docker (?:system|volume|image|container|compose)) [a-z]+)(?: --?[a-zA-Z][\w-]*)*$`)
	// whole holds the programs that people deny bare on purpose: with no argument
	// they print the environment, wait for input, or do all their harm.
	whole = strings.Fields(`env printenv set export declare history alias reboot halt poweroff exit logout clear
		sh bash zsh fish dash python python3 node irb vi vim nvim nano emacs less more top htop`)
)

// exact reports a deny that stops a command only while it has no arguments.
func (l *linter) exact(rule *gate.Rule) {
	shape := rule.Shapes[0]
	if !rule.Denylist || rule.Dead != "" || rule.Kind != gate.ShellRule || len(rule.Shapes) > 1 ||
		!unfinished.MatchString(shape) || slices.Contains(whole, strings.TrimPrefix(shape, "systemctl ")) || strings.HasPrefix(shape, "sudo -") {
		return
	}
	// Whoever has a milder rule for a longer form meant the short one alone.
	if slices.ContainsFunc(l.rules, func(r *gate.Rule) bool {
		return !r.Denylist && strings.HasPrefix(r.Shapes[0], shape+" ") && (r.Action == gate.Ask || r.Shapes[0] != shape+" *")
	}) {
		return
	}
	command := shape + " " + arguments(shape)
	if !stopped(l.decide(l.list, shape)) || stopped(l.decide(l.list, command)) {
		return
	}
	p := l.problem(ExactRule, rule, command, "it matches the bare command alone, so any argument gets past it")
	if fix := l.respell(rule, shape+" *"); fix != nil && stopped(l.decide(l.replace(rule, fix...), command)) {
		l.correct(&p, rule, fix)
	}
	l.problems = append(l.problems, p)
}

// arguments returns something that could follow a command.
func arguments(command string) string {
	switch {
	case strings.HasPrefix(command, "git push"):
		return "origin topic"
	case strings.HasPrefix(command, "git reset"), strings.HasPrefix(command, "git rebase"):
		return "HEAD~1"
	case strings.HasPrefix(command, "terraform "):
		return "-auto-approve"
	case strings.Contains(command, " prune"):
		return "--force"
	case strings.HasSuffix(command, " publish"), strings.HasPrefix(command, "git clean"):
		return "."
	}
	return "x"
}
