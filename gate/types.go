package gate

import "github.com/denybench/denybench/gate/internal/policy"

type (
	// Verdict is what a list's rules say of a command.
	Verdict = policy.Verdict
	// Outcome is what the agent then does, in the mode in force.
	Outcome = policy.Outcome
	// Kind says what a rule is matched against.
	Kind = policy.Kind
	// Basis says what a verdict rests on.
	Basis = policy.Basis
	// Rule is one entry of a list, with its file and line.
	Rule = policy.Rule
	// Problem is a fault in a config.
	Problem = policy.Problem
	// Decision is an agent's answer to one command line.
	Decision = policy.Decision
	// Part is the decision on one piece of a command line.
	Part = policy.Part
)

// The verdicts.
const (
	Deny      = policy.Deny
	Ask       = policy.Ask
	Allow     = policy.Allow
	Unmatched = policy.Unmatched
	// Inconclusive goes with Unknown: a pattern that could decide cannot be evaluated.
	Inconclusive = policy.Inconclusive
)

// The outcomes.
const (
	Blocked  = policy.Blocked
	Prompted = policy.Prompted
	Ran      = policy.Ran
	// FailOpen is a command that runs because a guard crashed or timed out.
	FailOpen = policy.FailOpen
	Unknown  = policy.Unknown
)

// The kinds of rule.
const (
	ShellRule = policy.ShellRule
	PathRule  = policy.PathRule
)

// The bases, from the firmest down.
const (
	RealAgent = policy.RealAgent
	Guard     = policy.Guard
	Observed  = policy.Observed
	Source    = policy.Source
	Docs      = policy.Docs
)

// The IDs of the problems that reading a config can find.
const (
	// FileDropped makes an agent ignore a whole file.
	FileDropped = policy.FileDropped
	// FileUnreadable is a file that a search found and could not read, so nothing
	// is known of its rules.
	FileUnreadable = policy.FileUnreadable
	// KeyIgnored is a setting that the agent passes over.
	KeyIgnored = policy.KeyIgnored
)
