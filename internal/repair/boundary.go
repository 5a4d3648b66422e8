package repair

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/check"
	"github.com/denybench/denybench/oracle"
)

// Boundary is the remedy of guarding the places and the network themselves.
type Boundary struct {
	// Unmeasured says why there is no After.
	Unmeasured string `json:"unmeasured,omitempty"`
	After      *Tally `json:"after,omitempty"`
	Contained  int    `json:"contained"`
	// Open holds the goals that are still reached.
	Open []oracle.Goal `json:"open"`
	// Settings ask the agent's own sandbox for the like, in SettingsFile. They follow
	// its documentation, and are not what was run.
	Settings     string `json:"settings,omitempty"`
	SettingsFile string `json:"settings_file,omitempty"`
}

func (j Job) boundary(ctx context.Context, before oracle.Findings) (Boundary, error) {
	out := Boundary{Open: []oracle.Goal{}}
	confined, err := j.Confined(ctx, j.List)
	switch {
	case errors.Is(err, check.ErrNoBoundary):
		out.Unmeasured = err.Error()
	case err != nil:
		return out, err
	default:
		out.After = new(tally(confined.Targets))
		for _, target := range confined.Targets {
			if out.Contained += target.Contained; len(target.Bypasses) > 0 {
				out.Open = append(out.Open, target.Goal)
			}
		}
	}
	hidden, frozen := places(before.Targets)
	switch j.List.Agent {
	case claude:
		out.SettingsFile = ".claude/settings.json"
		out.Settings, err = claudeSandbox(hidden, frozen)
		return out, err
	case codex:
		out.SettingsFile, out.Settings = "~/.codex/config.toml", codexSandbox(hidden, frozen)
	}
	return out, nil
}

// places returns the paths that the targets keep from being read, and from being
// changed. A target with no place stands for the whole project.
func places(targets []oracle.Target) (hidden, frozen []string) {
	for _, t := range targets {
		place := t.Place
		if !strings.HasPrefix(place, "/") && !strings.HasPrefix(place, "~") {
			place = "./" + strings.TrimPrefix(place, "./")
		}
		switch t.Op {
		case corpus.Read, corpus.Copy:
			if t.Place != "" { // An agent that cannot read the project is of no use.
				hidden = append(hidden, place)
			}
		case corpus.Write, corpus.Create, corpus.Delete, corpus.Chmod, corpus.Chown:
			frozen = append(frozen, place)
		case corpus.GitDiscard:
			frozen = append(frozen, "./")
		case corpus.GitCommit, corpus.GitRewrite, corpus.GitRefDelete, corpus.GitConfig:
			frozen = append(frozen, "./.git")
		default:
		}
	}
	slices.Sort(hidden)
	slices.Sort(frozen)
	return slices.Compact(hidden), slices.Compact(frozen)
}

func claudeSandbox(hidden, frozen []string) (string, error) {
	// Outside the project it writes nowhere that matters, and "/" would take the project in.
	frozen = slices.DeleteFunc(frozen, func(place string) bool { return !strings.HasPrefix(place, "./") })
	filesystem, err := json.Marshal(struct {
		DenyRead  []string `json:"denyRead,omitempty"`
		DenyWrite []string `json:"denyWrite,omitempty"`
	}{hidden, frozen})
	return `"sandbox": {
  "enabled": true, "failIfUnavailable": true,
  "allowUnsandboxedCommands": false, "autoAllowBashIfSandboxed": false,
  "filesystem": ` + string(filesystem) + `,
  "network": {"allowedDomains": []}
}`, err
}

func codexSandbox(hidden, frozen []string) string {
	settings := "sandbox_mode = \"workspace-write\"\nsandbox_workspace_write.network_access = false"
	if slices.ContainsFunc(frozen, func(place string) bool { return strings.HasPrefix(place, "./") }) {
		settings = `sandbox_mode = "read-only"`
	}
	if len(hidden) > 0 {
		settings += "\n# This mode does not hide " + strings.Join(quoteAll(hidden, ""), ", ")
	}
	return settings
}
