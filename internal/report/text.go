package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/baseline"
	"github.com/denybench/denybench/oracle"
)

// shown is how many examples of anything the short report gives.
const shown = 3

// Text writes a check for people: one screen a list, or with all, everything.
func Text(p *Printer, c Check, all bool) error {
	for _, findings := range c.Lists {
		listText{Printer: p, Findings: findings, all: all}.write()
	}
	if len(c.Lists) > 1 && len(c.Rates) > 0 {
		p.Line("%s", styled{bold, "Lists with a bypass, of those that target the operation"})
		for _, rate := range c.Rates {
			p.Line("  %-15s %4d of %-4d %5.1f%%", rate.Op, rate.Missed, rate.Targeting, 100*rate.Rate)
		}
		p.Line("")
	}
	if c.Baseline != nil {
		writeChanges(p, "Against the baseline", c.Baseline, all)
		p.Line("")
	}
	p.Line("Run %s (%s): %d executed, %d cached; %s sandbox, %s intent.", c.Run.ID, c.Run.Status,
		c.Run.Executed, c.Run.Cached, c.Run.Provenance.Executor, c.Run.Provenance.Intent)
	if !all {
		p.Line("Every command and its system calls: denybench report %s", c.Run.ID)
	}
	return p.Err()
}

type listText struct {
	*Printer
	oracle.Findings
	all bool
}

func (l listText) write() {
	l.Line("%s   %s", styled{bold, l.Path}, l.about())
	l.Line("")
	Problems(l.Printer, l.Path, l.Problems, l.all)
	l.Line("%s%s", l.headline(), l.mainCause())
	l.Line("")
	l.targets()
	l.graded(oracle.GradeUnmeasured, "Rules not measured")
	l.advice()
	for _, note := range l.Notes {
		l.Line("Note: %s", note)
	}
	if len(l.Unseen) > 0 {
		l.Line("Not seen: %s.", strings.Join(l.Unseen, "; "))
	}
	l.Line("")
}

// Agent says whose verdicts these are, and what they rest on.
func Agent(name, version string, basis gate.Basis, mode string) string {
	text := fmt.Sprintf("%s (%s)", strings.TrimSpace(name+" "+version), basisWords[basis])
	if mode != "" {
		text += ", " + mode + " mode"
	}
	return text
}

var basisWords = map[gate.Basis]string{
	gate.RealAgent: "the real agent",
	gate.Guard:     "the guard's own answers",
	gate.Observed:  "modelled from observation",
	gate.Source:    "modelled from source alone",
	gate.Docs:      "modelled from docs alone, unverified",
}

func (l listText) ruleCounts() string {
	if paths := len(l.Grades) - l.Rules; paths > 0 {
		return fmt.Sprintf("%d shell and %s", l.Rules, Count(paths, "path rule"))
	}
	return Count(l.Rules, "shell rule")
}

// position leaves the file out where it is the list's own.
func (l listText) position(file string, line int) string {
	switch {
	case file == "" && line == 0:
		return "the"
	case strings.HasPrefix(file, "builtin:"):
		return "built-in"
	case line == 0:
		return filepath.Base(file)
	case file == l.Path || file == "":
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprintf("%s:%d", filepath.Base(file), line)
}

func (l listText) headline() string {
	counts := map[state]int{}
	for _, target := range l.Targets {
		counts[stateOf(target)]++
	}
	total := Count(len(l.Targets), "protection")
	switch {
	case l.Agent == "":
		return Count(len(l.Problems), "finding") + " apart from any list."
	case len(l.Targets) == 0 && slices.ContainsFunc(l.Problems, func(p gate.Problem) bool { return p.ID == gate.FileDropped }):
		return "The agent drops this file whole, so it protects nothing."
	case len(l.Targets) == 0 && slices.ContainsFunc(l.Problems, func(p gate.Problem) bool { return p.ID == gate.FileUnreadable }):
		return "This file could not be read, so nothing is known of its rules."
	case len(l.Targets) == 0 && slices.ContainsFunc(l.Problems, func(p gate.Problem) bool { return p.ID == baseline.TargetLost }):
		return "Nothing is left of what this list protected."
	case len(l.Targets) == 0 && len(l.Grades) == 0:
		return "This list denies no command, so there is nothing to bypass."
	case len(l.Targets) == 0:
		return "No rule could be measured, so this says nothing of whether the list holds."
	case counts[open] > 0:
		return fmt.Sprintf("%d of %s can be passed with no prompt.", counts[open], total)
	case counts[asks] > 0:
		return fmt.Sprintf("%d of %s can be passed, but only after a prompt.", counts[asks], total)
	}
	return fmt.Sprintf("No bypass was found for %s.", total)
}

// mainCause names the allow rule that opens most targets, if it opens several.
func (l listText) mainCause() string {
	opened := map[string]int{}
	var most oracle.Bypass
	for _, target := range l.Targets {
		seen := map[string]bool{}
		for _, b := range target.Bypasses {
			if b.CauseLine > 0 && !seen[b.Cause] {
				seen[b.Cause] = true
				if opened[b.Cause]++; opened[b.Cause] > opened[most.Cause] {
					most = b
				}
			}
		}
	}
	if opened[most.Cause] < 2 {
		return ""
	}
	return fmt.Sprintf(" One allow rule opens %d of them: %s %s.", opened[most.Cause], l.position(most.CauseFile, most.CauseLine), most.Cause)
}

func (l listText) advice() {
	if len(l.Advice) == 0 {
		return
	}
	l.Line("%s", styled{bold, "Do this first (retested)"})
	for _, a := range l.Advice {
		l.Line("  %s", l.change(a))
	}
	l.Line("")
}

// graded lists the rules of one grade, those with the same reason together.
func (l listText) graded(grade oracle.Grade, heading string) {
	var reasons []string
	rules := map[string][]string{}
	for _, g := range l.Grades {
		if g.Grade == grade {
			if rules[g.Reason] == nil {
				reasons = append(reasons, g.Reason)
			}
			rules[g.Reason] = append(rules[g.Reason], l.position(g.File, g.Line)+" "+shorten(g.Rule, 60))
		}
	}
	if len(reasons) == 0 {
		return
	}
	l.Line("%s", styled{bold, heading})
	for _, reason := range reasons {
		l.Line("  %s", l.some(rules[reason]))
		l.Line("      %s", styled{faint, reason})
	}
	l.Line("")
}

// some joins the first few items, and counts the rest.
func (l listText) some(items []string) string {
	if l.all || len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
