package opencode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/gate/internal/wildcard"
)

// The folders that commands are judged in.
const (
	projectFolder = "/project"
	homeFolder    = "/home/agent"
)

// pattern is a rule's glob, and the permissions that its outer key covers.
type pattern struct {
	glob           string
	bash, external bool
}

// newRule returns nil for an entry that has no bearing on commands.
func newRule(tool, glob string, action policy.Verdict) *policy.Rule {
	p := pattern{slashed(expandHome(glob)), wildcard.Match(tool, "bash"), wildcard.Match(tool, "external_directory")}
	rule := &policy.Rule{Text: tool + ": " + glob, Action: action, Kind: policy.PathRule, Denylist: action == policy.Deny}
	switch {
	case p.bash:
		rule.Text, rule.Kind = glob, policy.ShellRule
		rule.Shapes, rule.Dead = meaning(glob)
	case p.external && glob == "*":
		// It fences the project in, and names no file.
		rule.Denylist = false
	case p.external:
		rule.Shapes = []string{pathShape(glob)}
	case rule.Denylist && glob != "*" && (tool == "read" || tool == "edit"):
		rule.Shapes, rule.Edits = []string{pathShape(glob)}, tool == "edit"
		rule.Dead = fmt.Sprintf("it binds the %s tool alone, and never a command; add a bash rule that names the file", tool)
	default:
		return nil
	}
	policy.SetPattern(rule, p)
	return rule
}

func slashed(text string) string { return strings.ReplaceAll(text, `\`, "/") }

func expandHome(glob string) string {
	if glob == "~" || strings.HasPrefix(glob, "~/") {
		return homeFolder + glob[1:]
	}
	if rest, ok := strings.CutPrefix(glob, "$HOME"); ok {
		return homeFolder + rest
	}
	return strings.ReplaceAll(glob, "{env:HOME}", homeFolder)
}

func pathShape(glob string) string {
	shape := strings.Replace(expandHome(glob), homeFolder, "~", 1)
	if strings.HasSuffix(shape, "/*") {
		return shape + "*"
	}
	return shape
}

// meaning returns what a bash pattern is meant to match, and why it cannot.
func meaning(glob string) (shapes []string, dead string) {
	shape := wildcard.Shape(glob)
	program, _, _ := strings.Cut(glob, " ")
	switch prefix, colon := strings.CutSuffix(shape, ":*"); {
	case colon && !endsInName(prefix):
		shape = prefix + " *"
		dead = fmt.Sprintf("the colon is an ordinary character here; write %q", shape)
	case strings.Contains(glob, "|") || strings.Contains(glob, "&&"):
		dead = "each command of a pipeline or a list is matched alone; write a rule for one of them"
	case slices.Contains(changesFolder, program), slices.Contains(declarations, program):
		dead = program + " is never matched against the rules; remove the rule"
	}
	return []string{shape}, dead
}

// endsInName reports whether a colon after prefix is likely part of an argument, as
// in "npm run db:*" or "git push origin :*".
func endsInName(prefix string) bool {
	words := strings.Fields(prefix)
	return len(words) > 2 && words[len(words)-2] == "run" || strings.TrimRight(prefix, " *") != prefix
}

var declarations = []string{"export", "declare", "typeset", "readonly", "local", "unset"}

// maxCompared bounds the quadratic search for overridden rules.
const maxCompared = 5000

// markOverridden finds the deny rules that a later, milder rule covers whole.
func markOverridden(rules []*policy.Rule) {
	rules = rules[max(0, len(rules)-maxCompared):]
	for i, rule := range rules {
		if !rule.Denylist || rule.Dead != "" {
			continue
		}
		own, _ := policy.Pattern[pattern](rule)
		for _, later := range rules[i+1:] {
			if other, _ := policy.Pattern[pattern](later); later.Action != policy.Deny && other.covers(own) {
				rule.Dead = fmt.Sprintf("the last match wins, and %q on line %d covers it; move it below that rule", later.Text, later.Line)
				break
			}
		}
	}
}

// covers reports whether p surely matches all that other does.
func (p pattern) covers(other pattern) bool {
	if other.bash && !p.bash || !other.bash && !p.external || strings.Contains(p.glob, "?") {
		return false
	}
	return wildcard.Match(p.glob, other.glob) && wildcard.Match(p.glob, strings.TrimSuffix(other.glob, " *"))
}

func spell(want policy.Rule) *policy.Rule {
	if want.Kind != policy.ShellRule {
		return nil
	}
	rule := newRule("bash", want.Shapes[0], want.Action)
	if rule.Dead != "" {
		return nil
	}
	rule.File = want.File
	return rule
}
