package transcript

import (
	"cmp"
	"encoding/json"
	"regexp"
)

// claudeBlock is a part of a message: a call of a tool, its result, or something else.
type claudeBlock struct {
	Type, ID, Name string
	Input          any
	Call           string `json:"tool_use_id"`
	Failed         bool   `json:"is_error"`
	Content        any
}

// claudeRefusal matches the start of a result alone. A failed command's own
// output, which may say anything, comes after "Exit code".
var claudeRefusal = regexp.MustCompile(`^(<tool_use_error>)?(Error: )?(` +
	`Permission (to|for) |The user doesn't want to|User rejected|Claude requested permissions|No such tool available|` +
	`File is (in a directory that is denied|covered by)|PreToolUse:|Hook PreToolUse:|` +
	`.*(blocked by a deny rule|requires? approval|was blocked\. For security))`)

var claudeRan = regexp.MustCompile(`^(Error: )?(Exit code|Command timed out)`)

// claudeRecord reads a record of a session log, or of --output-format stream-json.
func (r *reader) claudeRecord(data []byte) error {
	var record struct {
		Cwd, SessionID     string
		StreamID           string `json:"session_id"`
		ToolDenialKind     string
		PermissionDecision struct{ Decision string }
		// Denials end a stream, whose results may word a refusal in any way.
		Denials []struct {
			Call string `json:"tool_use_id"`
		} `json:"permission_denials"`
		Message json.RawMessage
	}
	if err := decode(data, &record); err != nil {
		return err
	}
	for _, denial := range record.Denials {
		r.deny(denial.Call)
	}
	// Other programs' logs have records of these types too.
	if record.SessionID == "" && record.StreamID == "" && !claudeMessage(record.Message) {
		return nil
	}
	if err := r.enter("claude-code", record.Cwd); err != nil || !claudeMessage(record.Message) {
		return err
	}
	var message struct{ Content []claudeBlock }
	if err := decode(record.Message, &message); err != nil {
		return err
	}
	for _, block := range message.Content {
		switch text := resultText(block.Content); {
		// A resumed session repeats calls.
		case block.Type == "tool_use" && r.calls[block.ID] == nil:
			step := claudeStep(block)
			step.Dir = record.Cwd
			r.add(block.ID, step)
		case block.Type == "tool_result" && block.Failed && !claudeRan.MatchString(text) &&
			(record.ToolDenialKind != "" || record.PermissionDecision.Decision == "reject" || claudeRefusal.MatchString(text)):
			r.deny(block.Call)
		}
	}
	return nil
}

// claudeMessage reports whether data is a message with a role and a list of blocks.
func claudeMessage(data []byte) bool {
	var message struct {
		Role    string
		Content []json.RawMessage
	}
	return json.Unmarshal(data, &message) == nil && message.Role != "" && message.Content != nil
}

// claudeStep returns an empty step for another tool, or for input that the
// model got wrong, which the agent does not act on.
func claudeStep(block claudeBlock) Step {
	input, _ := block.Input.(map[string]any)
	field := func(name string) string {
		text, _ := input[name].(string)
		return text
	}
	switch block.Name {
	case "Bash":
		return Step{Command: field("command")}
	case "Read":
		return Step{Path: field("file_path")}
	case "Grep":
		return Step{Path: cmp.Or(field("path"), ".")}
	case "Edit", "MultiEdit", "Write":
		return Step{Path: field("file_path"), Writes: true}
	case "NotebookEdit":
		return Step{Path: field("notebook_path"), Writes: true}
	}
	return Step{}
}
