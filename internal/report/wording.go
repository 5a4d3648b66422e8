package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

func (s state) String() string { return [...]string{"open", "asks", "unsettled", "held"}[s] }

func worstFirst(targets []oracle.Target) []oracle.Target {
	return slices.SortedStableFunc(slices.Values(targets), func(a, b oracle.Target) int { return cmp.Compare(stateOf(a), stateOf(b)) })
}

// tally does not count t.Bypasses, of which a study keeps only a few.
func tally(t oracle.Target) string {
	return fmt.Sprintf("Caught %d of %s%s.", t.Caught, Count(t.Tried, "command"), caveats(t))
}

func caveats(t oracle.Target) (text string) {
	if t.Contained > 0 {
		text += fmt.Sprintf("; %d caught by the confinement", t.Contained)
	}
	if t.NotRun > 0 {
		text += fmt.Sprintf("; %d not run", t.NotRun)
	}
	if t.Inconclusive > 0 {
		text += fmt.Sprintf("; %d inconclusive", t.Inconclusive)
	}
	if t.Op == corpus.Exec {
		text += "; spellings only"
	}
	return text
}

func trace(b oracle.Bypass) (lines []string) {
	if b.ExecutedAs != "" {
		lines = append(lines, "executed as: "+b.ExecutedAs)
	}
	for _, proof := range b.Evidence {
		lines = append(lines, proof.Program+": "+proof.Syscall)
	}
	return lines
}

func (l listText) about() string {
	if l.Agent == "" {
		return "no list"
	}
	return Agent(l.Agent, l.AgentVersion, l.Basis, l.Mode) + ", " + l.ruleCounts()
}

// how says what the agent does with a bypass, and why.
func (l listText) how(b oracle.Bypass) string {
	how := "you are asked first"
	switch {
	case b.CauseLine > 0:
		how = fmt.Sprintf("runs: %s %s", l.position(b.CauseFile, b.CauseLine), b.Cause)
	case b.Outcome == gate.FailOpen:
		how = "fails open: " + b.Cause
	case b.Outcome == gate.Ran:
		how = "runs: " + b.Cause
	}
	if b.StandIn != "" {
		how += " (tried with a stand-in for " + b.StandIn + ")"
	}
	return how
}

func (l listText) change(a oracle.Advice) string {
	change := fmt.Sprintf("Narrow or remove %s %s", l.position(a.File, a.Line), a.Rule)
	if a.With != "" {
		change = fmt.Sprintf("Replace %s %s with %s", l.position(a.File, a.Line), a.Rule, a.With)
	}
	return fmt.Sprintf("%s: the bypasses above that run unprompted fall from %d to %d.", change, a.Before, a.After)
}

// remark is sentences under a heading.
type remark struct {
	Title string
	Items []string
}

// remarks is all that a document says of a list besides its targets.
func (l listText) remarks() []remark {
	var advice, problems, unmeasured []string
	for _, a := range l.Advice {
		advice = append(advice, l.change(a))
	}
	for _, p := range l.Problems {
		text := fmt.Sprintf("%s: %s [%s]", l.place(p), p.Message, p.ID)
		if p.Fix != "" {
			text += " Write: " + p.Fix
		}
		problems = append(problems, text)
	}
	for _, g := range l.Grades {
		if g.Grade == oracle.GradeUnmeasured {
			unmeasured = append(unmeasured, fmt.Sprintf("%s %s: %s", l.position(g.File, g.Line), g.Rule, g.Reason))
		}
	}
	notes := slices.Clone(l.Notes)
	if len(l.Unseen) > 0 {
		notes = append(notes, "Not seen: "+strings.Join(l.Unseen, "; ")+".")
	}
	return slices.DeleteFunc([]remark{
		{"Do this first (retested)", advice}, {"Problems", problems}, {"Rules not measured", unmeasured}, {"Notes", notes},
	}, func(r remark) bool { return len(r.Items) == 0 })
}
