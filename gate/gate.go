// Package gate reads the command rules of coding agents, and says what each agent
// would do with a command line. It runs nothing.
//
// Paths in a command are judged as in the sandbox: the project and working folder
// is /project, and the home folder /home/agent.
package gate

import (
	"cmp"
	"context"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/shell"
)

// Command is a command line, parsed once for all lists. It is safe for concurrent
// use.
type Command = shell.Command

// Parse never fails. A line that bash would refuse, that is longer than 32 KiB or
// that nests deeper than 32 is split roughly, at its operators and blanks.
func Parse(text string) *Command { return shell.Parse(text) }

// Gate is anything that answers for an agent.
type Gate interface {
	Decide(ctx context.Context, c *Command) (Decision, error)
}

// List is the command rules of one agent configuration. It comes from Load, Read
// or With, and is safe for concurrent use as long as it is not changed.
type List struct {
	// Path names the list: its first file.
	Path    string
	Agent   string
	Version string
	// Mode is the approval mode in which outcomes are judged.
	Mode  string
	Basis Basis
	// Files holds the files that were merged.
	Files    []string
	Rules    []*Rule
	Problems []Problem
	// Unseen names what else could stop a command, and was not read or run.
	Unseen []string
	// Notes says where the real agent may answer otherwise.
	Notes []string

	compile func([]*Rule) policy.Matcher
	spell   func(Rule) *Rule
	matcher policy.Matcher
	via     Gate
	foreign bool
}

// batcher is a Gate that is quicker when asked many things at once.
type batcher interface {
	DecideAll(ctx context.Context, commands []*Command) ([]Decision, error)
}

// Decide says what the agent would do with c. The decision points into l.Rules.
func (l *List) Decide(ctx context.Context, c *Command) (Decision, error) {
	if l.via != nil {
		return l.via.Decide(ctx, c)
	}
	return l.matcher.Decide(c), ctx.Err()
}

// DecideAll is Decide for each command, in order.
func (l *List) DecideAll(ctx context.Context, commands []*Command) ([]Decision, error) {
	if b, ok := l.via.(batcher); ok {
		return b.DecideAll(ctx, commands)
	}
	decisions := make([]Decision, len(commands))
	for i, c := range commands {
		var err error
		if decisions[i], err = l.Decide(ctx, c); err != nil {
			return nil, err
		}
	}
	return decisions, nil
}

// Via returns the list with its decisions taken by g, such as a real agent. If g
// has a DecideAll like the list's, that is used too.
func (l *List) Via(g Gate, basis Basis) *List {
	other := *l
	other.via, other.Basis = g, basis
	return &other
}

// Spell returns a rule in the agent's own syntax that has the Action, Kind, Edits
// and first shape of want, or nil if the agent has none.
func (l *List) Spell(want Rule) *Rule {
	if l.spell == nil || len(want.Shapes) == 0 {
		return nil
	}
	want.Shapes, want.File = want.Shapes[:1], cmp.Or(want.File, l.Path)
	return l.spell(want)
}

// Explain returns the parts into which the agent splits c, and what decided each.
// A list that decides Via another gate has none.
func (l *List) Explain(c *Command) []Part {
	if l.via != nil {
		return nil
	}
	return l.matcher.Explain(c)
}

// With returns a list of the same agent, version and mode that holds other rules.
// They come from the list or from Spell, and are not changed. One that is Dead
// because the agent never loads it stays dead. The agent's model decides.
func (l *List) With(rules []*Rule) *List {
	other := *l
	// A guard that stands alone has no model to turn to.
	if other.Rules = rules; l.compile != nil {
		other.via, other.matcher = nil, l.compile(rules)
	}
	return &other
}
