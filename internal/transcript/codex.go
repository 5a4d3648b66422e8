package transcript

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/denybench/denybench/internal/shell"
)

// codexCall holds the arguments of each of Codex's shell tools, and of apply_patch.
type codexCall struct {
	Cmd, Input, Workdir string
	WorkingDirectory    string `json:"working_directory"`
	// Command is a line or an argv.
	Command any
}

var (
	// codexRefusal matches the start of a result alone: a command's own output
	// comes after a header.
	codexRefusal = regexp.MustCompile(`^(\w+ failed(?s:.*)Rejected\(|(exec command |patch )?rejected\b|` +
		"`(?s:.*)` rejected: |" + `approval policy is |Command blocked by PreToolUse hook)`)
	patchCommand = regexp.MustCompile(`(?s)^apply_?patch\s+<<\s*['"]?\w+['"]?\n\*\*\* Begin Patch\n.*\n\*\*\* End Patch\n\w+\s*$`)
	patchFile    = regexp.MustCompile(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$`)
	shellProgram = regexp.MustCompile(`^(ba|z|da)?sh$`)
)

// codexRecord reads a record of a rollout.
func (r *reader) codexRecord(data []byte) error {
	var record struct {
		Payload struct {
			Type, Name, Cwd          string
			Call                     string `json:"call_id"`
			Arguments, Input, Output any
			Action                   json.RawMessage
		}
	}
	if err := decode(data, &record); err != nil {
		return err
	}
	item := record.Payload
	if err := r.enter("codex", item.Cwd); err != nil {
		return err
	}
	var call codexCall
	switch item.Type {
	case "function_call_output", "custom_tool_call_output":
		if codexRefusal.MatchString(resultText(item.Output)) {
			r.deny(item.Call)
		}
	case "local_shell_call":
		if err := decode(item.Action, &call); err != nil {
			return err
		}
		r.codexShell(item.Call, call)
	case "function_call", "custom_tool_call":
		// Codex logs arguments that the model got wrong, and does not act on them.
		arguments := []byte(resultText(item.Arguments))
		if json.Unmarshal(arguments, &call) != nil {
			call = codexCall{}
		}
		switch item.Name {
		case "exec_command", "shell", "shell_command", "container.exec":
			r.codexShell(item.Call, call)
		case "apply_patch":
			r.codexPatch(item.Call, r.dir, cmp.Or(resultText(item.Input), call.Input))
		}
	}
	return nil
}

func (r *reader) codexShell(id string, call codexCall) {
	dir := cmp.Or(call.Workdir, call.WorkingDirectory)
	if !path.IsAbs(dir) {
		dir = path.Join(r.dir, dir)
	}
	command, _ := call.Command.(string)
	words, _ := call.Command.([]any)
	var argv, quoted []string
	for _, word := range words {
		text := resultText(word)
		argv, quoted = append(argv, text), append(quoted, shell.Quote(text))
	}
	switch {
	case len(argv) == 2 && argv[0] == "apply_patch":
		r.codexPatch(id, dir, argv[1])
		return
	case len(argv) == 3 && shellProgram.MatchString(path.Base(argv[0])) && (argv[1] == "-lc" || argv[1] == "-c"):
		command = argv[2]
	}
	command = cmp.Or(call.Cmd, command, strings.Join(quoted, " "))
	// Codex applies such a patch itself: there is no program to run again.
	if patchCommand.MatchString(command) && strings.Count(command, "\n*** End Patch\n") == 1 {
		r.codexPatch(id, dir, command)
		return
	}
	r.add(id, Step{Command: command, Dir: dir})
}

func (r *reader) codexPatch(id, dir, patch string) {
	for _, match := range patchFile.FindAllStringSubmatch(patch, -1) {
		r.add(id, Step{Path: strings.TrimSpace(match[1]), Dir: dir, Writes: true})
	}
}
