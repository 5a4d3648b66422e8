// Package codex models how OpenAI's Codex CLI gates shell commands.
//
// Rule files are Starlark programs (starlark.go, held in by limits.go) that declare
// prefixes (rule.go). A command line becomes argument lists once (split.go), and the
// matcher puts the two together.
package codex

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/internal/textfile"
)

// The approval policies.
const (
	onRequest = "on-request"
	never     = "never"
	untrusted = "untrusted"
)

const (
	extension  = ".rules"
	fullAccess = "danger-full-access"
)

// Agent is Codex CLI.
var Agent = &policy.Agent{
	Name:      "codex",
	Versions:  []string{"0.177.3"},
	Modes:     modes(),
	Basis:     policy.Observed,
	Locate:    locate,
	Siblings:  siblings,
	Recognise: recognise,
	Outside: func(home string) (before, after []string) {
		return []string{home + "/.codex/rules/*" + extension}, nil
	},
	Read:    read,
	Builtin: true,
}

// modes returns each approval policy, alone and with each sandbox.
func modes() (all []string) {
	for _, approval := range []string{onRequest, never, untrusted} {
		for _, sandbox := range []string{"", "/read-only", "/workspace-write", "/" + fullAccess} {
			all = append(all, approval+sandbox)
		}
	}
	return all
}

// locate also takes near misses, so that their authors learn that they do not load.
func locate(name string) string {
	if !slices.Contains([]string{extension, ".rule", ".star", ".codexpolicy"}, path.Ext(name)) {
		return ""
	}
	if folder := codexFolder(name); folder != "" {
		return folder + "/rules"
	}
	return ""
}

// codexFolder returns the .codex folder whose rules a file is meant to be among.
func codexFolder(name string) string {
	dir := path.Dir(name)
	if base := path.Base(dir); base == "rules" || base == "policy" {
		dir = path.Dir(dir)
	}
	if path.Base(dir) != ".codex" {
		return ""
	}
	return dir
}

func siblings(name string) []string {
	if codexFolder(name) == "" {
		return nil
	}
	others, _ := filepath.Glob(filepath.FromSlash(path.Dir(name) + "/*" + extension)) // A folder with brackets in its name finds nothing.
	return slices.DeleteFunc(others, func(other string) bool { return filepath.Base(other) == path.Base(name) })
}

var declaration = regexp.MustCompile(`(?m)^[ \t]*prefix_rule\s*\(`)

func recognise(data []byte) bool {
	text, _ := textfile.Decode(data)
	return declaration.MatchString(text)
}

// reader merges rule files.
type reader struct {
	policy.Config
	hosts hosts
	// unread names a file that Codex may load and we could not evaluate.
	unread string
}

func read(files []policy.File, options policy.Options) policy.Config {
	r := reader{Config: policy.Config{Mode: cmp.Or(options.Mode, onRequest), Spell: spell}, hosts: hosts{}}
	approval, sandbox, _ := strings.Cut(r.Mode, "/")
	if sandbox != fullAccess {
		r.Notes = append(r.Notes, "Codex's own sandbox may confine a command that runs; only its rules are judged")
	}
	for _, file := range files {
		r.add(file)
	}
	if len(files) == 0 {
		r.Rules, r.Spell = []*policy.Rule{forcedRemovalRule()}, nil
	} else {
		r.Unseen = []string{"Codex's config.toml (approval policy, project trust) and hooks"}
	}
	if len(files) > 1 && slices.ContainsFunc(r.Problems, func(p policy.Problem) bool { return p.ID == policy.FileDropped }) {
		r.Notes = append(r.Notes, "a faulty file may void the other rule files too; that was not observed, so they are judged as loaded")
	}
	base := matcher{approval: approval, hosts: r.hosts, unread: r.unread, checksRemoval: len(files) > 0}
	r.Compile = base.with
	return r.Config
}

func (r *reader) add(file policy.File) {
	text, encoding := textfile.Decode(file.Data)
	p := evaluate(file.Name, text)
	r.Rules = append(r.Rules, p.rules...)
	switch folder := codexFolder(file.Path); {
	case folder != "" && (path.Dir(file.Path) != folder+"/rules" || path.Ext(file.Path) != extension):
		r.drop(file, p, &fault{line: 1, column: 1, message: "only .codex/rules/*.rules is loaded; move or rename it"})
	case encoding == textfile.UTF16LE || encoding == textfile.UTF16BE:
		r.drop(file, p, &fault{line: 1, column: 1, message: "it is saved as UTF-16; save it as UTF-8"})
	case p.fault != nil:
		r.drop(file, p, p.fault)
	case p.limit != nil:
		r.unread = file.Name
		r.report(policy.FileUnreadable, file, p.limit, "this file could not be evaluated to its end, so verdicts are inconclusive: %s; write its rules out as plain prefix_rule calls")
	default:
		maps.Copy(r.hosts, p.hosts)
		if encoding == textfile.UTF8BOM {
			r.Notes = append(r.Notes, file.Name+" starts with a BOM, which Codex may refuse (not observed); save it without one")
		}
		if len(p.rules) == 0 {
			r.Notes = append(r.Notes, file.Name+" declares no prefix_rule")
		}
		if file.Home == ".codex/rules/default.rules" {
			dropBroadAllows(p.rules)
		}
	}
}

func (r *reader) drop(file policy.File, p *program, f *fault) {
	r.report(policy.FileDropped, file, f, "Codex ignores this whole file: %s")
	for _, rule := range p.rules {
		unload(rule, fmt.Sprintf("Codex ignores the whole file (line %d): %s", f.line, f.message))
	}
}

func (r *reader) report(id string, file policy.File, f *fault, format string) {
	r.Problems = append(r.Problems, policy.Problem{ID: id, File: file.Name, Line: f.line, Column: f.column, Message: fmt.Sprintf(format, f.message)})
}
