// Package audit lists the routes by which an agent can act, beside the shell that a
// denylist governs, and flags what widens trust. It runs nothing, and copies keys
// and names out of a config, never values.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
)

// The IDs of the flags.
const (
	AutoApproval   = "auto-approval"
	APIRedirected  = "api-redirected"
	StartsOnOpen   = "starts-on-open"
	ConfigWritable = "config-writable"
	BelowFix       = "version-below-fix"
)

// Governor is what stands between an agent and a route.
type Governor string

// The governors. Permission is a rule, or the prompt that no rule has waived.
const (
	Sandbox    Governor = "sandbox"
	Permission Governor = "permission rule"
	Nothing    Governor = "nothing"
	// Unknown is a route whose settings are not modelled for this agent.
	Unknown Governor = "unknown"
)

// Route is one way in which an agent can act.
type Route struct {
	Agent string `json:"agent"`
	// Config is the first of the files that were read together.
	Config     string   `json:"config"`
	Kind       string   `json:"kind"`
	Name       string   `json:"name,omitempty"`
	GovernedBy Governor `json:"governed_by"`
	Detail     string   `json:"detail"`
	// Credentials holds names alone.
	Credentials []string `json:"credentials,omitempty"`
	// File and Line declare the route, unless it is built into the agent.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Result is an audit. Findings has an entry for each config, and each other file with a flag.
type Result struct {
	Findings []oracle.Findings
	Routes   []Route
}

// setup is the configs of one agent in one project.
type setup struct {
	agent, root string
	files       []string
	lists       []*gate.List
	// configs holds the files that could be parsed, the one that prevails last.
	configs []*node
	result  *Result
}

// Run audits a file, or all below a folder.
func Run(ctx context.Context, path string) (*Result, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%w; name a project's folder, or a config file", err)
	}
	r := &Result{Routes: []Route{}}
	var setups []*setup
	add := func(agent, file string) *setup {
		root := projectOf(file)
		i := slices.IndexFunc(setups, func(s *setup) bool { return s.agent == agent && s.root == root })
		if i < 0 {
			i, setups = len(setups), append(setups, &setup{agent: agent, root: root, result: r})
		}
		if s := setups[i]; !slices.Contains(s.files, file) {
			s.files = append(s.files, file)
		}
		return setups[i]
	}
	// Finding no list is no fault here: a project may have servers or pins alone.
	lists, _ := gate.Load(filepath.Clean(path), gate.Options{})
	for _, list := range lists {
		s := add(list.Agent, list.Path)
		s.lists = append(s.lists, list)
		for _, file := range list.Files {
			if !slices.Contains(s.files, file) {
				s.files = append(s.files, file)
			}
		}
	}
	pinFiles := 0
	for _, file := range r.walk(filepath.Clean(path), true) {
		if agent := agentOf(file); agent != "" {
			add(agent, file)
		} else if holdsPins(file) {
			pinFiles++
			r.pins(file)
		}
	}
	if len(setups)+pinFiles+len(r.Findings) == 0 {
		return nil, fmt.Errorf("%s: no agent config or package file found; name a project's folder, or a config file", path)
	}
	for _, s := range setups {
		s.read()
		s.trust()
		if err := s.shell(ctx); err != nil {
			return nil, err
		}
		s.tools()
		s.servers()
		s.hooks()
	}
	if len(r.Findings) == 0 { // A report and a baseline need something to name.
		r.of(path, project)
	}
	for _, f := range r.Findings {
		slices.SortStableFunc(f.Problems, func(a, b gate.Problem) int { return cmp.Compare(a.Line, b.Line) })
	}
	return r, ctx.Err()
}

// walk lists files as the gate does: it looks into a linked folder, but no deeper.
func (r *Result) walk(path string, descend bool) (files []string) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		r.flag(project, gate.Problem{ID: gate.FileUnreadable, File: path, Line: 1, Message: "this folder cannot be listed, so it was not audited"})
	}
	for _, entry := range entries {
		name := filepath.Join(path, entry.Name())
		switch {
		case entry.Name() == ".git" || entry.Name() == "node_modules":
		case !entry.IsDir() && entry.Type()&fs.ModeSymlink == 0:
			files = append(files, name)
		case descend:
			files = append(files, r.walk(name, entry.IsDir())...)
		}
	}
	return files
}

// project stands for the agent of a file that belongs to none.
const project = "project"

func (r *Result) of(file, agent string) *oracle.Findings {
	i := slices.IndexFunc(r.Findings, func(f oracle.Findings) bool { return f.Path == file && f.Agent == agent })
	if i < 0 {
		i, r.Findings = len(r.Findings), append(r.Findings, oracle.Findings{
			Path: file, Agent: agent, Problems: []gate.Problem{}, Grades: []oracle.RuleGrade{},
			Targets: []oracle.Target{}, Advice: []oracle.Advice{}, Unseen: []string{}, Notes: []string{},
		})
	}
	return &r.Findings[i]
}

func (r *Result) flag(agent string, p gate.Problem) {
	f := r.of(p.File, agent)
	f.Problems = append(f.Problems, p)
}

func (s *setup) flag(id string, at *node, message string) {
	s.result.flag(s.agent, gate.Problem{ID: id, File: at.file, Line: at.line, Rule: at.path, Message: message})
}

func (s *setup) route(r Route, at *node) {
	if r.Agent, r.Config = s.agent, s.files[0]; at != nil {
		r.File, r.Line = at.file, at.line
	}
	s.result.Routes = append(s.result.Routes, r)
}
