package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/claude"
	"github.com/denybench/denybench/gate/internal/policy"
)

// agents is the registry: one entry for each subpackage.
var agents = []*policy.Agent{claude.Agent}

// Options says how to read a config. The zero value detects the agent, takes its
// newest modelled version, and takes the mode from the config.
type Options struct {
	Agent, Version, Mode string
}

// candidates returns the agents that fit every option that is set.
func (o Options) candidates() ([]*policy.Agent, error) {
	fit := agents
	for _, option := range []struct {
		what, value string
		known       func(*policy.Agent) []string
	}{
		{"agent", o.Agent, func(a *policy.Agent) []string { return []string{a.Name} }},
		{"agent version", o.Version, func(a *policy.Agent) []string { return a.Versions }},
		{"mode", o.Mode, func(a *policy.Agent) []string { return a.Modes }},
	} {
		if option.value == "" {
			continue
		}
		var kept []*policy.Agent
		var known []string
		for _, agent := range fit {
			known = append(known, option.known(agent)...)
			if slices.Contains(option.known(agent), option.value) {
				kept = append(kept, agent)
			}
		}
		if len(kept) == 0 {
			return nil, fmt.Errorf("unknown %s %q; use one of: %s", option.what, option.value, strings.Join(known, ", "))
		}
		fit = kept
	}
	return fit, nil
}

// newList has an agent read files. path names the list.
func newList(agent *policy.Agent, path string, files []policy.File, opts Options) *List {
	config := agent.Read(files, opts.Mode)
	list := &List{
		Path:     path,
		Agent:    agent.Name,
		Version:  cmp.Or(opts.Version, agent.Versions[0]),
		Mode:     config.Mode,
		Basis:    agent.Basis,
		Problems: config.Problems,
		Unseen:   config.Unseen,
		Notes:    config.Notes,
		compile:  config.Compile,
	}
	for _, file := range files {
		list.Files = append(list.Files, file.Name)
	}
	return list.With(config.Rules)
}
