package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/denybench/denybench/gate"
)

// hookOutput is what a PreToolUse hook may print.
type hookOutput struct {
	Continue *bool  `json:"continue"`
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
	// Misplaced is a decision outside Specific, where Claude Code does not look.
	Misplaced string `json:"permissionDecision"`
	Specific  *struct {
		Event    string `json:"hookEventName"`
		Decision string `json:"permissionDecision"`
		Reason   string `json:"permissionDecisionReason"`
		Input    struct {
			Command string `json:"command"`
		} `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

func (g *guarded) askHook(ctx context.Context, command string) (answer, error) {
	// Hooks look at their project, so they are shown an empty one.
	project, err := os.MkdirTemp("", "denybench-hook")
	if err != nil {
		return answer{}, err
	}
	defer os.RemoveAll(project)
	mode := "default"
	if g.list != nil && g.list.Agent == "claude-code" {
		mode = g.list.Mode
	}
	input, err := json.Marshal(map[string]any{
		"session_id": "denybench", "transcript_path": filepath.Join(project, "transcript.jsonl"), "cwd": project,
		"permission_mode": mode, "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": "toolu_denybench",
		"tool_input": map[string]string{"command": command},
	})
	if err != nil {
		return answer{}, err
	}
	r, err := g.start(ctx, unescaped(input), "CLAUDE_PROJECT_DIR="+project)
	if err != nil {
		return answer{}, err
	}
	if r.code == 2 {
		return answer{verdict: gate.Deny, reason: cmp.Or(r.stderr, "the hook exited 2")}, nil
	}
	a := readHook(r.stdout)
	if failure := g.failure(r); failure != "" && (r.timedOut || a.verdict != gate.Deny) {
		a = answer{fault: failure}
	}
	return a, nil
}

// unescaped undoes Go's escapes for HTML: many hooks grep their input for > or &&.
func unescaped(input []byte) []byte {
	return []byte(strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&").Replace(string(input)) + "\n")
}

func readHook(stdout string) answer {
	var out hookOutput
	ignored := answer{fault: "the hook's answer is not in a form that Claude Code reads"}
	if !strings.HasPrefix(stdout, "{") {
		if strings.Contains(strings.ToLower(stdout), `decision"`) {
			return ignored
		}
		return answer{}
	}
	if json.Unmarshal([]byte(stdout), &out) != nil {
		return ignored
	}
	legacy, known := map[string]gate.Verdict{"": "", "block": gate.Deny, "approve": gate.Allow}[out.Decision]
	if !known {
		return ignored
	}
	a := answer{verdict: legacy, reason: out.Reason}
	if s := out.Specific; s != nil {
		verdict, known := map[string]gate.Verdict{"": legacy, "deny": gate.Deny, "ask": gate.Ask, "allow": gate.Allow}[s.Decision]
		if !known || s.Event != "PreToolUse" {
			return ignored
		}
		a = answer{verdict: verdict, reason: cmp.Or(s.Reason, out.Reason), rewritten: s.Input.Command}
	}
	if out.Continue != nil && !*out.Continue {
		a.verdict = gate.Deny
	}
	if a.verdict == "" && out.Misplaced != "" {
		return ignored
	}
	a.reason = cmp.Or(a.reason, "the hook")
	return a
}
