package gate

import (
	"github.com/denybench/denybench/gate/internal/amazonq"
	"github.com/denybench/denybench/gate/internal/claude"
	"github.com/denybench/denybench/gate/internal/codex"
	"github.com/denybench/denybench/gate/internal/continuecli"
	"github.com/denybench/denybench/gate/internal/copilot"
	"github.com/denybench/denybench/gate/internal/crush"
	"github.com/denybench/denybench/gate/internal/cursor"
	"github.com/denybench/denybench/gate/internal/gemini"
	"github.com/denybench/denybench/gate/internal/opencode"
	"github.com/denybench/denybench/gate/internal/plain"
	"github.com/denybench/denybench/gate/internal/policy"
	"github.com/denybench/denybench/gate/internal/qwen"
	"github.com/denybench/denybench/gate/internal/roo"
	"github.com/denybench/denybench/gate/internal/vscode"
	"github.com/denybench/denybench/gate/internal/warp"
	"github.com/denybench/denybench/gate/internal/zed"
)

// agents is the registry. Where several recognise a file by content alone, the
// first takes it.
var agents = []*policy.Agent{
	claude.Agent, cursor.Agent, qwen.Agent, codex.Agent, gemini.Agent, opencode.Agent, copilot.Agent,
	vscode.Agent, roo.Agent, roo.Kilo, continuecli.Agent, amazonq.Agent, amazonq.Kiro, zed.Agent, warp.Agent,
	crush.Agent, plain.Agent,
}
