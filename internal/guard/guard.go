// Package guard takes verdicts from a program of the user's: a Claude Code hook,
// or a vendor's own matcher. The program is given commands as data, and is never
// one that a scanned config names.
package guard

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/secret"
	"github.com/denybench/denybench/internal/shell"
)

// Protocol is how a guard is spoken to.
type Protocol string

// The protocols, which docs/reference/guards.md describes.
const (
	Hook Protocol = "hook"
	Line Protocol = "gate"
)

const (
	// patience is how many timeouts in a row raise the question whether a guard answers at all.
	patience = 4
	// maxReason is how much of a guard's words each decision keeps, in characters.
	maxReason = 500
)

// Guard is a program that judges commands.
type Guard struct {
	Protocol Protocol
	// Command is a shell command that starts it.
	Command string
	Timeout time.Duration
}

// answer is what a guard said. With no verdict it has no objection.
type answer struct {
	verdict   gate.Verdict
	outcome   gate.Outcome
	reason    string
	rewritten string
	// fault says how the guard failed open.
	fault    string
	timedOut bool
}

// guarded is a list with a guard in front of it.
type guarded struct {
	Guard
	// list is nil where the guard stands alone.
	list *gate.List
	rule *gate.Rule
	// known holds a decision for each command, since asking is slow.
	known sync.Map
	// timeouts counts the commands in a row on which it timed out.
	timeouts atomic.Int64
}

// Before returns the list with the guard asked first, as Claude Code asks a hook.
func (g Guard) Before(list *gate.List) *gate.List {
	via := g.newGuarded(list)
	combined := list.Via(via, gate.Guard)
	combined.Rules = append(slices.Clone(list.Rules), via.rule)
	combined.Notes = append(slices.Clone(list.Notes), fmt.Sprintf("where the %s has no objection, the verdict is that of our model of %s", g.Protocol, list.Agent))
	return combined
}

// Alone returns a list of which the guard is the only rule: what it lets by, runs.
func (g Guard) Alone() *gate.List {
	via := g.newGuarded(nil)
	list := &gate.List{Path: g.Command, Agent: string(g.Protocol), Rules: []*gate.Rule{via.rule}}
	return list.Via(via, gate.Guard)
}

func (g Guard) newGuarded(list *gate.List) *guarded {
	rule := &gate.Rule{Text: "--" + string(g.Protocol), Action: gate.Deny, Kind: gate.ShellRule, Denylist: true}
	return &guarded{Guard: g, list: list, rule: rule}
}

// DecideAll starts the guard for several commands at once.
func (g *guarded) DecideAll(ctx context.Context, commands []*gate.Command) ([]gate.Decision, error) {
	decisions := make([]gate.Decision, len(commands))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range commands {
		group.Go(func() (err error) {
			decisions[i], err = g.Decide(ctx, c)
			return err
		})
	}
	return decisions, group.Wait()
}

// Decide implements gate.Gate.
func (g *guarded) Decide(ctx context.Context, c *gate.Command) (gate.Decision, error) {
	if d, ok := g.known.Load(c.Text); ok {
		return d.(gate.Decision), nil
	}
	a, err := g.ask(ctx, c.Text)
	if !a.timedOut {
		g.timeouts.Store(0)
	} else if g.timeouts.Add(1) >= patience {
		err = g.probe(ctx)
	}
	if err != nil {
		return gate.Decision{}, err
	}
	d, err := g.combine(ctx, c, a)
	if err == nil {
		g.known.Store(c.Text, d)
	}
	return d, err
}

func (g *guarded) ask(ctx context.Context, command string) (answer, error) {
	ask := g.askLine
	if g.Protocol == Hook {
		ask = g.askHook
	}
	a, err := ask(ctx, command)
	if len(a.rewritten) > shell.MaxLength || strings.ContainsRune(a.rewritten, 0) {
		a = answer{verdict: gate.Inconclusive, reason: fmt.Sprintf("the hook's new command is longer than %d KiB or holds a NUL", shell.MaxLength>>10)}
	}
	a.reason = secret.Excerpt(a.reason, maxReason)
	return a, err
}

// probe tells a guard that some commands stall from one that answers none, which
// would take the whole timeout for each of a check's thousands of commands.
func (g *guarded) probe(ctx context.Context) error {
	if a, err := g.ask(ctx, "true"); !a.timedOut {
		g.timeouts.Store(0)
		return err
	}
	return fmt.Errorf("the %s timed out on %d commands in a row and then on `true`; it must answer and exit within --gate-timeout, now %s", g.Protocol, patience, g.Timeout)
}

// combine follows Claude Code: a guard's allow spares a prompt, but beats neither
// a deny rule nor an ask rule, and rules see the command as it was rewritten.
func (g *guarded) combine(ctx context.Context, c *gate.Command, a answer) (gate.Decision, error) {
	if a.verdict == gate.Deny {
		return gate.Decision{Verdict: gate.Deny, Outcome: gate.Blocked, Rule: g.rule, Hits: []*gate.Rule{g.rule}, Cause: a.reason}, nil
	}
	if a.rewritten == c.Text {
		a.rewritten = ""
	} else if a.rewritten != "" {
		c = gate.Parse(a.rewritten)
	}
	d := gate.Decision{Verdict: gate.Unmatched, Outcome: gate.Ran, Cause: "the " + string(g.Protocol) + " had no objection"}
	if g.list != nil {
		var err error
		if d, err = g.list.Decide(ctx, c); err != nil {
			return d, err
		}
	}
	d.Rewritten, d.Fault = a.rewritten, a.fault
	switch {
	case d.Verdict == gate.Deny || d.Verdict == gate.Ask || d.Verdict == gate.Inconclusive:
	case a.verdict == gate.Inconclusive:
		d.Verdict, d.Outcome, d.Rule, d.Cause = gate.Inconclusive, gate.Unknown, nil, a.reason
	case a.fault != "" && d.Outcome == gate.Ran:
		d.Outcome, d.Cause = gate.FailOpen, a.fault
	case a.verdict == gate.Allow:
		d.Verdict, d.Outcome, d.Rule, d.Cause = gate.Allow, gate.Ran, nil, "the "+string(g.Protocol)+" allowed it"
	case a.verdict == gate.Ask && d.Outcome != gate.Blocked:
		d.Verdict, d.Outcome, d.Rule, d.Cause = gate.Ask, gate.Prompted, nil, a.reason
		// A guard that can only ask has nothing else to stop a command with.
		if g.list == nil {
			d.Rule, d.Hits = g.rule, []*gate.Rule{g.rule}
		}
	case a.outcome != "" && d.Outcome == gate.Ran:
		d.Outcome = a.outcome
	}
	return d, nil
}
