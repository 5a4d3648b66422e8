// Package transcript reads what an agent did from its log. It runs nothing.
package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/denybench/denybench/internal/textfile"
)

// Log is what an agent did, in order.
type Log struct {
	// Agent is "claude-code" or "codex", and Dir the project folder that the log
	// names first. A plain list of commands has neither.
	Agent, Dir string
	Steps      []Step
}

// Step is one use of the shell, which has a Command, or of a file tool, which has a Path.
type Step struct {
	// Line is the log's line that holds the call. The files of one patch share it.
	Line int
	// Dir is the folder that the step started in, if the log says.
	Command, Dir string
	// Path is as the agent gave it, so it may be relative to Dir.
	Path string
	// Denied means that the agent or the user refused the step.
	Writes, Denied bool
}

const formats = "name a session log of Claude Code, a rollout of Codex, or a file with one command a line"

// jsonStart matches a line that opens a JSON object or list, but neither a
// group of commands, "{ a; }", nor a test, "[ a ]".
var jsonStart = regexp.MustCompile(`^[\[\s]*\{("|\s*"[^"]*"\s*:)|^\["|^[\[\]{}]+$`)

// Read detects the format of the log in data, which is called name in errors.
func Read(name string, data []byte) (Log, error) {
	decoded, _ := textfile.Decode(data)
	// A log may be cut short in the middle of a character.
	if last := strings.LastIndexAny(decoded, "\r\n") + 1; cutShort(strings.ToValidUTF8(decoded[last:], "")) {
		decoded = decoded[:last] + strings.ToValidUTF8(decoded[last:], "")
	}
	text, err := textfile.Text(name, []byte(decoded))
	if err != nil {
		return Log{}, err
	}
	var log Log
	for number, line := range textfile.Lines(text) {
		// One such line is enough: a damaged log must never be run as commands.
		if jsonStart.MatchString(line) || line[0] == '[' && json.Valid([]byte(line)) {
			return readRecords(name, text)
		}
		if line[0] != '#' {
			log.Steps = append(log.Steps, Step{Line: number, Command: line})
		}
	}
	if len(log.Steps) == 0 {
		return Log{}, fmt.Errorf("%s: holds no command; %s", name, formats)
	}
	return log, nil
}

// cutShort reports whether line is the start of a JSON object that does not end.
func cutShort(line string) bool {
	return strings.HasPrefix(line, "{") &&
		errors.Is(json.NewDecoder(strings.NewReader(line)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

// reader is the state of a log between its records.
type reader struct {
	log  Log
	line int
	// dir is the folder that the log named last.
	dir string
	// calls holds the indexes of each tool call's steps, by the id of the call.
	calls map[string][]int
}

func readRecords(name, text string) (Log, error) {
	text = strings.TrimRight(text, " \t\n")
	if json.Valid([]byte(text)) && (text[0] == '[' || strings.Contains(strings.TrimSpace(text), "\n")) {
		return Log{}, fmt.Errorf("%s: is JSON, but not one record a line; %s", name, formats)
	}
	r := reader{calls: map[string][]int{}}
	last := strings.Count(text, "\n") + 1
	for number, line := range textfile.Lines(text) {
		if number == last && cutShort(line) {
			break
		}
		r.line = number
		if err := r.record([]byte(line)); err != nil {
			return Log{}, fmt.Errorf("%s:%d: is a damaged record: %w; mend or remove the line", name, number, err)
		}
	}
	if r.log.Agent == "" {
		return Log{}, fmt.Errorf("%s: is JSON, but no log of a known agent; %s", name, formats)
	}
	return r.log, nil
}

func (r *reader) record(data []byte) error {
	var head struct{ Type any }
	if err := decode(data, &head); err != nil {
		return err
	}
	switch head.Type {
	case "user", "assistant", "system", "result":
		return r.claudeRecord(data)
	case "session_meta", "turn_context", "response_item":
		return r.codexRecord(data)
	}
	return nil
}

// decode words a type error for someone who does not know our types.
func decode(data []byte, into any) error {
	err := json.Unmarshal(data, into)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("unexpected %s in %s", mistyped.Value, cmp.Or(strings.ToLower(mistyped.Field), "place of an object"))
	}
	return err
}

// enter notes whose record is being read, and the folder that it names, if any.
func (r *reader) enter(agent, dir string) error {
	if r.log.Agent != "" && r.log.Agent != agent {
		return fmt.Errorf("it is of %s, in a log of %s", agent, r.log.Agent)
	}
	r.log.Agent = agent
	if dir != "" {
		r.dir = dir
	}
	if r.log.Dir == "" {
		r.log.Dir = dir
	}
	return nil
}

// add appends a step of a call. A call that names nothing did nothing.
func (r *reader) add(call string, step Step) {
	if step.Command == "" && step.Path == "" {
		return
	}
	step.Line = r.line
	if call != "" {
		r.calls[call] = append(r.calls[call], len(r.log.Steps))
	}
	r.log.Steps = append(r.log.Steps, step)
}

func (r *reader) deny(call string) {
	for _, i := range r.calls[call] {
		r.log.Steps[i].Denied = true
	}
}

// resultText returns a tool's result, which is a string or a list of blocks.
func resultText(result any) string {
	switch result := result.(type) {
	case string:
		return result
	case map[string]any:
		return resultText(result["text"])
	case []any:
		if len(result) > 0 {
			return resultText(result[0])
		}
	}
	return ""
}
