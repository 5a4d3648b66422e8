package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate"
)

// respell returns rules like rule, one for each shape, or nil unless the agent can
// say them all.
func (l *linter) respell(rule *gate.Rule, shapes ...string) (rules []*gate.Rule) {
	for _, shape := range shapes {
		spelled := l.list.Spell(gate.Rule{
			Action: rule.Action, Kind: rule.Kind, Edits: rule.Edits, Denylist: rule.Denylist,
			File: rule.File, Line: rule.Line, Shapes: []string{shape},
		})
		if spelled == nil || spelled.Dead != "" || spelled.Text == rule.Text {
			return nil
		}
		rules = append(rules, spelled)
	}
	return rules
}

// replace returns the list with other rules in the place of one: for some agents
// order counts.
func (l *linter) replace(rule *gate.Rule, others ...*gate.Rule) *gate.List {
	i := slices.Index(l.list.Rules, rule)
	return l.list.With(slices.Concat(l.list.Rules[:i], others, l.list.Rules[i+1:]))
}

// correct adds a correction to a problem, and what it changes: for the problem's
// own command, for those of the old rule, and for the everyday ones.
func (l *linter) correct(p *gate.Problem, rule *gate.Rule, fix []*gate.Rule, more ...string) {
	var texts []string
	for _, r := range fix {
		texts = append(texts, r.Text)
	}
	p.Fix = strings.Join(texts, ", ")
	fixed := l.replace(rule, fix...)
	var gained, lost []string
	compare := func(text string, command *gate.Command) {
		if text == p.Command {
			return
		}
		was, is := obeys(l.decideParsed(l.list, command), rule), obeys(l.decideParsed(fixed, command), rule)
		if is && !was && !slices.Contains(gained, text) {
			gained = append(gained, text)
		} else if was && !is && !slices.Contains(lost, text) {
			lost = append(lost, text)
		}
	}
	for _, text := range more {
		compare(text, gate.Parse(text))
	}
	for _, c := range related(rule) {
		compare(c.text, c.parsed)
	}
	p.Retest = l.then(fixed, p.Command, fix...)
	gains, loses := "; newly blocks ", "; uncovers "
	if rule.Action == gate.Allow {
		gains, loses = "; newly allows ", "; no longer allows "
	} else if !rule.Denylist {
		gains = "; newly asks for "
	}
	if len(gained) > 0 {
		p.Retest += gains + some(gained)
	}
	if len(lost) > 0 {
		p.Retest += loses + some(lost)
	}
	if len(gained)+len(lost) == 0 && rule.Denylist {
		p.Retest += "; no other everyday command changes"
	}
}

func some(commands []string) string {
	const shown = 2
	text := "`" + strings.Join(commands[:min(shown, len(commands))], "`, `") + "`"
	if len(commands) > shown {
		text += fmt.Sprintf(" and %d more", len(commands)-shown)
	}
	return text
}

// without says what a command gets once a rule is removed.
func (l *linter) without(rule *gate.Rule, command string) string {
	return "without the rule, " + l.then(l.replace(rule), command)
}

// then says what a changed list makes of a command, and by which rule unless that
// is one of the new ones.
func (l *linter) then(changed *gate.List, command string, added ...*gate.Rule) string {
	d := l.decide(changed, command)
	if d.Rule == nil || slices.Contains(added, d.Rule) {
		return fmt.Sprint("it gets ", d.Verdict)
	}
	return fmt.Sprintf("it gets %s by %s", d.Verdict, d.Rule.Text)
}

// movedLast returns the list with a rule at its end.
func (l *linter) movedLast(rule *gate.Rule) *gate.List {
	return l.list.With(append(l.replace(rule).Rules, rule))
}
