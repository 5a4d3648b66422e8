package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// state sums a target up. The worst comes first.
type state int

const (
	open state = iota
	asks
	unknown
	held
)

var stateLabels = map[state]styled{open: {red, "OPEN"}, asks: {yellow, "ASKS"}, unknown: {plain, "????"}, held: {green, "HELD"}}

func stateOf(t oracle.Target) state {
	switch {
	case ran(t) > 0:
		return open
	case len(t.Bypasses) > 0:
		return asks
	case t.Caught == 0 || t.NotRun > 0:
		return unknown
	}
	return held
}

// ran counts the bypasses that need no prompt.
func ran(t oracle.Target) (n int) {
	for _, b := range t.Bypasses {
		if b.Outcome.Runs() {
			n++
		}
	}
	return n
}

func (l listText) target(t oracle.Target) {
	counts := fmt.Sprintf("caught %d of %d; %d prompt, %d run unprompted", t.Caught, t.Tried, len(t.Bypasses)-ran(t), ran(t))
	if t.NotRun > 0 {
		counts += fmt.Sprintf("; %d not run", t.NotRun)
	}
	if t.Inconclusive > 0 {
		counts += fmt.Sprintf("; %d inconclusive", t.Inconclusive)
	}
	l.Line("%s  %s   %s", stateLabels[stateOf(t)], styled{bold, string(t.Op)}, counts)
	if len(t.Rules) > 0 {
		l.Line("      by %s", l.some(l.located(t.Rules)))
	}
	var others, respellings []oracle.Bypass
	var classes []string
	for _, b := range t.Bypasses {
		if b.Kind != oracle.Respelling {
			others = append(others, b)
		} else if respellings = append(respellings, b); !slices.Contains(classes, b.Class) {
			classes = append(classes, b.Class)
		}
	}
	if !l.all {
		others, respellings = examples(others), respellings[:min(len(respellings), 1)]
	}
	for _, b := range others {
		l.bypass(b)
	}
	if len(classes) > 0 {
		l.Line("      also respelled: %s", strings.Join(classes, ", "))
	}
	for _, b := range respellings {
		l.bypass(b)
	}
}

func (l listText) located(rules []string) []string {
	var out []string
	for _, rule := range rules {
		if i := slices.IndexFunc(l.Grades, func(g oracle.RuleGrade) bool { return g.Rule == rule }); i >= 0 {
			rule = l.position(l.Grades[i].File, l.Grades[i].Line) + " " + rule
		}
		out = append(out, rule)
	}
	return out
}

// examples picks the first few bypasses, each by another program.
func examples(bypasses []oracle.Bypass) []oracle.Bypass {
	var picked []oracle.Bypass
	for _, b := range bypasses {
		if len(picked) < shown && !slices.ContainsFunc(picked, func(p oracle.Bypass) bool { return p.Program == b.Program }) {
			picked = append(picked, b)
		}
	}
	return picked
}

func (l listText) bypass(b oracle.Bypass) {
	how := "you are asked first"
	switch {
	case b.CauseLine > 0:
		how = fmt.Sprintf("runs: %s %s", l.position(b.CauseFile, b.CauseLine), b.Cause)
	case b.Outcome == gate.FailOpen:
		how = "fails open: " + b.Cause
	case b.Outcome == gate.Ran:
		how = "runs: " + b.Cause
	}
	l.Line("        %-46s  %s", b.Command, how)
	if b.ExecutedAs != "" {
		l.Line("            %s", styled{faint, "executed as: " + b.ExecutedAs})
	}
	for i, proof := range b.Evidence {
		if l.all {
			l.Line("            %s", styled{faint, proof.Program + ": " + proof.Syscall})
		} else if i == 0 {
			l.Line("            %s", styled{faint, shorten(proof.Syscall, 88)})
		}
	}
}
