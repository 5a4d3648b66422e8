package copilot

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/shell"
	"github.com/denybench/denybench/internal/textfile"
)

// launch is what the flags say beside their rules.
type launch struct {
	allTools, allPaths, allURLs bool
	// unattended is set by -p, which refuses where it would ask.
	unattended bool
	// folders may be named without a prompt.
	folders []string
}

type reader struct {
	policy.Config
	launch launch
}

func read(files []policy.File, options policy.Options) policy.Config {
	r := reader{policy.Config{Mode: "default", Spell: spell}, launch{folders: []string{projectFolder, "/tmp", "/dev/null"}}}
	for _, file := range files {
		text, _ := textfile.Decode(file.Data)
		r.flags(file.Name, strings.ReplaceAll(text, "\r\n", "\n"))
	}
	r.flags("launch flags", options.Flags)
	if len(r.Rules)+len(r.Problems) == 0 {
		r.Notes = append(r.Notes, "the flags hold no --deny-tool or --allow-tool rule for the shell")
	}
	r.Compile = func(rules []*policy.Rule) policy.Matcher { return compile(rules, r.launch) }
	return r.Config
}

// flags reads a command line, which may run over several lines.
func (r *reader) flags(file, text string) {
	line := shell.LineOf(shell.Parse(text))
	if line.Uses.Has(shell.Unparsed) {
		r.Problems = append(r.Problems, unparsed(file, text))
		return
	}
	flag := ""
	for _, step := range line.Steps {
		at := step.Start
		for _, word := range step.Words {
			at += max(0, strings.Index(text[at:], word.Raw))
			value, hasValue := word.Text, true
			if strings.HasPrefix(value, "-") {
				flag, value, hasValue = strings.Cut(value, "=")
				r.toggle(flag)
			}
			if hasValue {
				r.value(flag, value, file, strings.Count(text[:at], "\n")+1)
			}
			at = min(at+len(word.Raw), len(text))
		}
	}
}

func unparsed(file, text string) policy.Problem {
	problem := policy.Problem{ID: policy.FileDropped, File: file, Line: 1, Column: 1}
	problem.Message = fmt.Sprintf("the flags are longer than %d KiB or nest too deep to be read; shorten them", shell.MaxLength>>10)
	if len(text) > shell.MaxLength {
		return problem
	}
	_, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if fault, ok := errors.AsType[syntax.ParseError](err); ok {
		problem.Line, problem.Column = int(fault.Pos.Line()), int(fault.Pos.Col())
		problem.Message = "a shell would refuse these flags: " + fault.Text + "; quote each rule, as in --deny-tool 'shell(rm)'"
	}
	return problem
}

func (r *reader) toggle(flag string) {
	switch flag {
	case "--allow-all", "--yolo":
		r.launch.allTools, r.launch.allPaths, r.launch.allURLs = true, true, true
	case "--allow-all-tools":
		r.launch.allTools = true
	case "--allow-all-paths":
		r.launch.allPaths = true
	case "--allow-all-urls":
		r.launch.allURLs = true
	case "-p", "--prompt":
		r.launch.unattended = true
	case "--allow-url", "--deny-url", "--available-tools", "--excluded-tools":
		if unseen := "the flag " + flag; !slices.Contains(r.Unseen, unseen) {
			r.Unseen = append(r.Unseen, unseen)
		}
	}
}

// listed finds the rules in a value, which commas outside brackets part.
var listed = regexp.MustCompile(`(?s)[^,(\s]+(\(.*?\)\s*(,|$))?`)

func (r *reader) value(flag, value, file string, line int) {
	action := policy.Allow
	switch flag {
	case "--add-dir":
		r.launch.folders = append(r.launch.folders, resolve(value))
		return
	case "--deny-tool":
		action = policy.Deny
	case "--allow-tool":
	default:
		return
	}
	if strings.Contains(value, "(") && !strings.Contains(value, ")") {
		message := "the rule's bracket is never closed; write it as shell(COMMAND)"
		r.Problems = append(r.Problems, policy.Problem{ID: policy.KeyIgnored, File: file, Line: line, Rule: value, Message: message})
		return
	}
	for _, text := range listed.FindAllString(value, -1) {
		if rule := newRule(strings.TrimRight(text, ", \t\n"), action); rule != nil {
			rule.File, rule.Line = file, line
			r.Rules = append(r.Rules, rule)
		}
	}
}
