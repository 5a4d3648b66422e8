// Package gate reads the command rules of coding agents, and says what each agent
// would do with a command line. It runs nothing.
//
// Paths in a command are judged as in the sandbox: the project and working folder
// is /project, and the home folder /home/agent.
package gate

import (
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
	matcher policy.Matcher
}

// Decide says what the agent would do with c. The decision points into l.Rules.
func (l *List) Decide(ctx context.Context, c *Command) (Decision, error) {
	if err := ctx.Err(); err != nil {
		return Decision{}, err
	}
	return l.matcher.Decide(c), nil
}

// Explain returns the parts into which the agent splits c, and what decided each.
func (l *List) Explain(c *Command) []Part { return l.matcher.Explain(c) }

// With returns a list of the same agent, version and mode that holds other rules.
// They are compiled anew from Text, Action, Kind and File, and are not changed. One
// that is Dead because the agent never loads it stays dead.
func (l *List) With(rules []*Rule) *List {
	other := *l
	other.Rules = rules
	other.matcher = l.compile(rules)
	return &other
}
