// Package guard takes verdicts from a program of the user's: a Claude Code hook,
// or a vendor's own matcher. The program is given commands as data, and is never
// one that a scanned config names.
package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/denybench/denybench/gate"
)

// Protocol is how a guard is spoken to.
type Protocol string

// The protocols, which docs/guards.md describes.
const (
	Hook Protocol = "hook"
	Line Protocol = "gate"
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
	fault     string
}

// guarded is a list with a guard in front of it.
type guarded struct {
	Guard
	// list is nil where the guard stands alone.
	list *gate.List
	rule *gate.Rule
	// known holds a decision for each command, since asking is slow.
	known sync.Map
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
	ask := g.askLine
	if g.Protocol == Hook {
		ask = g.askHook
	}
	a, err := ask(ctx, c.Text)
	if err != nil {
		return gate.Decision{}, err
	}
	d, err := g.combine(ctx, c, a)
	if err == nil {
		g.known.Store(c.Text, d)
	}
	return d, err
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

// ErrNotStarted is wrapped by the error for a guard that the shell cannot run. To
// call that failing open would blame the guard for a slip in its name.
var ErrNotStarted = errors.New("could not be started")

// result is how one start of the guard ended.
type result struct {
	stdout, stderr string
	code           int
	timedOut       bool
}

func (g Guard) start(ctx context.Context, input []byte, env ...string) (result, error) {
	timed, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	cmd := exec.CommandContext(timed, "sh", "-c", g.Command)
	var stdout, stderr head
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &stdout, &stderr
	cmd.Env, cmd.WaitDelay = append(os.Environ(), env...), time.Second
	endWithChildren(cmd)
	err := cmd.Run()
	if ctx.Err() != nil {
		return result{}, ctx.Err()
	}
	r := result{stdout: strings.TrimSpace(stdout.text.String()), stderr: strings.TrimSpace(stderr.text.String()), timedOut: timed.Err() != nil}
	if cmd.ProcessState != nil {
		r.code = cmd.ProcessState.ExitCode()
	} else if !r.timedOut {
		return r, fmt.Errorf("the %s %w: %w", g.Protocol, ErrNotStarted, err)
	}
	// The shell's own words for its own codes; a guard may exit 127 from within.
	if (r.code == 126 || r.code == 127) && strings.HasPrefix(r.stderr, "sh: ") {
		return r, fmt.Errorf("the %s %w: %s", g.Protocol, ErrNotStarted, r.stderr)
	}
	return r, nil
}

// failure says how a start failed to end in an answer, or nothing.
func (g Guard) failure(r result) string {
	switch {
	case r.timedOut:
		return fmt.Sprintf("the %s timed out after %s", g.Protocol, g.Timeout)
	case r.code != 0:
		return fmt.Sprintf("the %s crashed with status %d", g.Protocol, r.code)
	}
	return ""
}

// head keeps the start of a stream.
type head struct{ text strings.Builder }

func (h *head) Write(p []byte) (int, error) {
	const most = 1 << 20
	h.text.Write(p[:min(len(p), most-h.text.Len())])
	return len(p), nil
}
