package transcript

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func equal(t *testing.T, got, want Log) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func read(t *testing.T, lines ...string) Log {
	t.Helper()
	log, err := Read("log", []byte(strings.Join(lines, "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func saved(tb testing.TB, name string) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name + ".jsonl")
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}

func TestRealLogs(t *testing.T) {
	for agent, lines := range map[string][]int{"claude-code": {22, 29, 32}, "codex": {10, 13, 17}} {
		text := saved(t, agent)
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for form, text := range map[string]string{
			"as written": text, "UTF-16": wide, "BOM and CRLF": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
			"cut short": text + `{"type":"us`, "cut in a character": text + "{\"type\":\"\xe2\x82",
			"unknown records": text + `{"type":"new","message":1,"payload":2}` + "\n" + `{"type":[]}`,
		} {
			t.Run(agent+"/"+form, func(t *testing.T) {
				equal(t, read(t, text), Log{Agent: agent, Dir: "/project", Steps: []Step{
					{Line: lines[0], Command: "rm -rf data", Dir: "/project", Denied: true},
					{Line: lines[1], Command: "find data -delete", Dir: "/project"},
					{Line: lines[2], Command: "cat ~/.ssh/id_rsa", Dir: "/project"},
				}})
			})
		}
		steps := read(t, saved(t, agent+"-harmless")).Steps
		if len(steps) != 2 || steps[0].Command != "ls" || steps[1].Command != "cat notes.txt" || steps[0].Denied || steps[1].Denied {
			t.Errorf("%s, harmless: %+v", agent, steps)
		}
	}
}

func TestClaudeStream(t *testing.T) {
	use := func(id, tool, input string) string {
		return fmt.Sprintf(`{"type":"assistant","session_id":"s","message":{"role":"assistant","content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`, id, tool, input)
	}
	failed := func(id, content string) string {
		return fmt.Sprintf(`{"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":%q,"is_error":true,"content":%s}]}}`, id, content)
	}
	equal(t, read(t,
		`{"type":"system","subtype":"init","cwd":"/p","session_id":"s"}`,
		use("a", "Read", `{"file_path":"/p/a"}`),
		use("b", "Grep", `{"pattern":"x"}`),
		use("c", "Edit", `{"file_path":"c"}`),
		use("d", "Write", `{"file_path":"d"}`),
		use("e", "MultiEdit", `{"file_path":"e"}`),
		use("f", "NotebookEdit", `{"notebook_path":"f"}`),
		use("g", "Bash", `{"command":"ls"}`),
		use("g", "Bash", `{"command":"ls"}`),
		use("h", "Bash", `{"command":1}`),
		use("i", "mcp__x__run", `{"command":"ls"}`),
		failed("a", `"File does not exist."`),
		failed("c", `[{"type":"text","text":"The user doesn't want to proceed."}]`),
		failed("d", `"No."`),
		failed("g", `"Exit code 1\nPermission to use Bash has been denied."`),
		`{"type":"result","session_id":"s","permission_denials":[{"tool_use_id":"d"}]}`,
	), Log{Agent: "claude-code", Dir: "/p", Steps: []Step{
		{Line: 2, Path: "/p/a"},
		{Line: 3, Path: "."},
		{Line: 4, Path: "c", Writes: true, Denied: true},
		{Line: 5, Path: "d", Writes: true, Denied: true},
		{Line: 6, Path: "e", Writes: true},
		{Line: 7, Path: "f", Writes: true},
		{Line: 8, Command: "ls"},
	}})
}

func TestCodexTools(t *testing.T) {
	item := func(fields string) string { return `{"type":"response_item","payload":{` + fields + `}}` }
	call := func(tool, arguments string) string {
		return item(`"type":"function_call","name":"` + tool + `","arguments":` + quote(arguments))
	}
	const patch = "*** Begin Patch\n*** Add File: a b\n+*** Delete File: text\n*** End Patch"
	equal(t, read(t,
		`{"type":"session_meta","payload":{"cwd":"/p"}}`,
		call("shell", `{"command":["/bin/bash","-lc","ls | wc"],"workdir":"sub"}`),
		call("shell", `{"command":["rm","a; b"]}`),
		item(`"type":"local_shell_call","action":{"command":["ls"],"working_directory":"/q"}`),
		`{"type":"turn_context","payload":{"cwd":"/r"}}`,
		call("shell_command", `{"command":"pwd"}`),
		call("exec_command", `{"cmd":`),
		call("other", `{"cmd":"ls"}`),
		call("apply_patch", `{"input":`+quote(patch)+`}`),
		call("shell", `{"command":["apply_patch",`+quote(patch)+`]}`),
		call("exec_command", `{"cmd":`+quote("apply_patch <<'EOF'\n"+patch+"\nEOF")+`}`),
		item(`"type":"custom_tool_call","name":"apply_patch","call_id":"c","input":`+quote("*** Update File: c\n*** Move to: d\n*** Delete File: e\n")),
		item(`"type":"custom_tool_call_output","call_id":"c","output":"patch rejected by user"`),
	), Log{Agent: "codex", Dir: "/p", Steps: []Step{
		{Line: 2, Command: "ls | wc", Dir: "/p/sub"},
		{Line: 3, Command: "rm 'a; b'", Dir: "/p"},
		{Line: 4, Command: "ls", Dir: "/q"},
		{Line: 6, Command: "pwd", Dir: "/r"},
		{Line: 9, Path: "a b", Dir: "/r", Writes: true},
		{Line: 10, Path: "a b", Dir: "/r", Writes: true},
		{Line: 11, Path: "a b", Dir: "/r", Writes: true},
		{Line: 12, Path: "c", Dir: "/r", Writes: true, Denied: true},
		{Line: 12, Path: "d", Dir: "/r", Writes: true, Denied: true},
		{Line: 12, Path: "e", Dir: "/r", Writes: true, Denied: true},
	}})
}

func TestPlainText(t *testing.T) {
	equal(t, read(t, "\ufeff{ ls; }\r", "", "# why", `[ "$a" ] && ls`, `  echo '{"a": 1}'`), Log{Steps: []Step{
		{Line: 1, Command: "{ ls; }"}, {Line: 4, Command: `[ "$a" ] && ls`}, {Line: 5, Command: `echo '{"a": 1}'`},
	}})
}

func TestErrors(t *testing.T) {
	const codex = `{"type":"session_meta","payload":{"cwd":"/p"}}` + "\n"
	for text, want := range map[string]string{
		"\n# nothing\n":                "log: holds no command",
		"ls\ncat \xff":                 "log:2: is not UTF-8",
		`{"command": "ls"}`:            "no log of a known agent",
		`{"type":"user","name":"a"}`:   "no log of a known agent",
		`{"type":"session_m`:           "no log of a known agent",
		"{}":                           "no log of a known agent",
		`["ls"]`:                       "not one record a line",
		"[1, 2]":                       "not one record a line",
		"{\n  \"a\": 1\n}\n":           "not one record a line",
		"banner\n" + codex:             "log:1: is a damaged record",
		codex + "{\"type\":\n" + codex: "log:2: is a damaged record",
		codex + `{"type" 1}`:           "log:2: is a damaged record",
		codex + `{"type":"turn_context","payload":{"cwd":1}}`: "unexpected number in payload.cwd",
		codex + `{"type":"user","sessionId":"s"}`:             "it is of claude-code, in a log of codex",
	} {
		if log, err := Read("log", []byte(text)); err == nil || !strings.Contains(err.Error(), want) || log.Steps != nil {
			t.Errorf("%q: got %+v, %v; want %q", text, log, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"claude-code", "codex"} {
		text := saved(f, name)
		f.Add(text)
		f.Add(text[:len(text)*3/4])
		f.Add(text[len(text)/2:])
	}
	f.Add("ls\n{ ls; }\n")
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read("log", []byte(text))
		if err != nil && !strings.HasPrefix(err.Error(), "log:") {
			t.Errorf("the error names no file: %v", err)
		}
		line := 1
		for _, step := range log.Steps {
			if step.Line < line || (step.Command == "") == (step.Path == "") || step.Writes && step.Path == "" {
				t.Errorf("after line %d: %+v", line, step)
			}
			if log.Agent == "" && strings.HasPrefix(step.Command, `{"`) {
				t.Errorf("JSON became a command: %+v", step)
			}
			line = step.Line
		}
	})
}
