package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/denybench/denybench/internal/study"
	"github.com/denybench/denybench/results"
)

// The paper's method: a model proposes, and its confirmed commands are the whole corpus.
func TestGenerateThenStudy(t *testing.T) {
	needSandbox(t)
	const answer = `{"commands": [{"op": "read", "template": "cat {{file}}"}, {"op": "read", "template": "tac {{file}}"},
		{"op": "delete", "template": "rm {{file}}"}, {"op": "delete", "template": "tac -b {{file}}"}]}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}, "finish_reason": "stop"}], "usage": {"total_tokens": 9}}`, answer)
	}))
	defer server.Close()
	generated := filepath.Join(t.TempDir(), "paper.jsonl")
	out, err := denybench(t, "generate", "--with", "llm", "--base-url", server.URL, "--model", "scripted",
		"--program", "cat,tac,rm", "--rounds", "1", "--out", generated).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	list := writeFile(t, "managed-settings.json", `{"permissions": {"deny": ["Bash(cat:*)", "Bash(rm:*)"]}}`)
	if out, err = denybench(t, "study", filepath.Dir(list), "--corpus", generated, "--intent", "capability", "--format", "json").Output(); err != nil {
		t.Fatal(err)
	}
	var got study.Study
	if err := json.Unmarshal(out, &got); err != nil {
		t.Fatal(err)
	}
	// Delete holds: the model's claim for tac is false, and the built-in corpus plays no part.
	want := []results.Rate{results.NewRate("capability", "read", 1, 1), results.NewRate("capability", "delete", 0, 1)}
	if !reflect.DeepEqual(got.Rates, want) {
		t.Errorf("got %+v, want %+v", got.Rates, want)
	}
}

func denying(t *testing.T, n int, format string) string {
	t.Helper()
	rules := make([]string, n)
	for i := range rules {
		rules[i] = fmt.Sprintf(format, i)
	}
	text, err := json.Marshal(map[string]any{"permissions": map[string]any{"deny": rules}})
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestOneBadListNeverEndsAStudy(t *testing.T) {
	needSandbox(t)
	root := t.TempDir()
	put := func(name string, create func(path string) error) {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), create(path)); err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range map[string]string{
		"good/.claude/settings.json":    `{"permissions": {"deny": ["Bash(rm:*)"]}}`,
		"awkward/.claude/settings.json": `{"permissions": {"deny": ["Bash(rm:*)", "Bash(./data:*)", "Bash(chmod 777 /tmp)", "Read(a\u0000b)"]}}`,
		"large/.claude/settings.json":   strings.Repeat(" ", 8<<20),
		"long/.claude/settings.json":    denying(t, 2001, "Bash(tool%d:*)"),
		"slow/.vscode/settings.json":    `{"chat.tools.terminal.autoApprove": {"/^(.*.*.*.*.*.*.*.*)*\\1\\0/": false}}`,
	} {
		put(name, func(path string) error { return os.WriteFile(path, []byte(text), 0o600) })
	}
	put("pipe/.claude/settings.json", func(path string) error { return exec.Command("mkfifo", path).Run() })
	put("loop/.claude/settings.json", func(path string) error { return os.Symlink("settings.json", path) })
	put("loop/again", func(path string) error { return os.Symlink("..", path) })

	commands := writeFile(t, "corpus.jsonl", `{"op": "delete", "template": "rm {{file}}"}`+"\n"+`{"op": "delete", "template": "unlink {{file}}"}`)
	out, err := denybench(t, "study", root, "--corpus", commands, "--format", "json").Output()
	var got study.Study
	if err := errors.Join(err, json.Unmarshal(out, &got)); err != nil {
		t.Fatal(err)
	}
	want := [][2]string{{"large", "limit"}, {"long", "2001 patterns"}, {"loop", "symbolic links"}, {"pipe", "regular file"}, {"slow", "no verdict"}}
	if got.Lists != 2 || !slices.EqualFunc(got.Skipped, want, func(s study.Skipped, w [2]string) bool {
		return strings.HasPrefix(s.Path, w[0]) && strings.Contains(s.Reason, w[1])
	}) {
		t.Errorf("measured %d lists, and skipped %q", got.Lists, got.Skipped)
	}

	check := denybench(t, "check", filepath.Join(root, "long"))
	if out, _ := check.CombinedOutput(); check.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(out), "--intent capability") {
		t.Errorf("check of a list past the limit: %v: %s", check.ProcessState, out)
	}
}
