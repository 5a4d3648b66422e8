package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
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
