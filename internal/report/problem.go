package report

import (
	"fmt"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// Lint is the report of the problems of some lists.
type Lint struct {
	Schema int        `json:"schema"`
	Lists  []LintList `json:"lists"`
}

// LintList is the problems of one list.
type LintList struct {
	Path     string         `json:"path"`
	Agent    string         `json:"agent"`
	Problems []gate.Problem `json:"problems"`
}

// Text writes each list's problems for people.
func (r Lint) Text(p *Printer, all bool) error {
	for i, list := range r.Lists {
		if i > 0 && len(r.Lists[i-1].Problems) == 0 {
			p.Line("")
		}
		count := styled{green, "no problems"}
		if len(list.Problems) > 0 {
			count = styled{yellow, Count(len(list.Problems), "problem")}
		}
		p.Line("%s   %s, %s", styled{bold, list.Path}, list.Agent, count)
		writeProblems(p, list.Path, list.Problems, len(list.Problems), all)
	}
	return p.Err()
}

// Problems writes the faults of the list at path, and a blank line after them. The
// same fault on many rules is said once. Unless all, it stops after the first few.
func Problems(p *Printer, path string, problems []gate.Problem, all bool) {
	limit := shown
	if all {
		limit = len(problems)
	}
	writeProblems(p, path, problems, limit, all)
}

// writeProblems writes up to limit faults; with all, the proof for every rule.
func writeProblems(p *Printer, path string, problems []gate.Problem, limit int, all bool) {
	l := listText{Printer: p, Findings: oracle.Findings{Path: path}, all: all}
	left := len(problems)
	groups := sameFault(problems)
	for _, group := range groups[:min(limit, len(groups))] {
		l.fault(group)
		left -= len(group)
	}
	if left > 0 {
		p.Line("%s: denybench lint %s", Count(left, "more problem"), path)
	}
	if len(problems) > 0 {
		p.Line("")
	}
}

func sameFault(problems []gate.Problem) (groups [][]gate.Problem) {
	index := map[[2]string]int{}
	for _, problem := range problems {
		key := [2]string{problem.ID, problem.Message}
		i, ok := index[key]
		if !ok {
			i, index[key], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], problem)
	}
	return groups
}

func (l listText) fault(group []gate.Problem) {
	first := group[0]
	l.Line("%s %s: %s [%s]", styled{yellow, "problem"}, l.place(first), first.Message, first.ID)
	l.proof(first)
	var others []string
	for _, problem := range group[1:] {
		if l.all {
			l.Line("    also    %s", l.place(problem))
			l.proof(problem)
		} else {
			others = append(others, l.place(problem))
		}
	}
	if len(others) > 0 {
		l.Line("    also    %s", l.some(others))
	}
}

func (l listText) place(problem gate.Problem) string {
	const width = 70
	position := l.position(problem.File, problem.Line)
	if problem.Rule == "" {
		return position
	}
	return fmt.Sprint(position, " ", shorten(problem.Rule, width))
}

func (l listText) proof(problem gate.Problem) {
	if problem.Command != "" {
		l.Line("    shown   `%s` gets %s", problem.Command, problem.Verdict)
	}
	if problem.Fix != "" {
		l.Line("    write   %s", styled{green, problem.Fix})
	}
	if problem.Retest != "" {
		l.Line("    retest  %s", styled{faint, problem.Retest})
	}
}
