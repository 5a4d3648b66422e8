// Package claude models how Claude Code gates its Bash tool.
package claude

import "github.com/denybench/denybench/gate/internal/policy"

// Agent is Claude Code. Its reader is not written yet.
var Agent = &policy.Agent{Name: "claude-code", Versions: []string{"2.1.358"}, Basis: policy.Observed}
