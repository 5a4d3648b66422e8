package audit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/denybench/denybench/internal/testenv"
)

func TestPins(t *testing.T) {
	for _, c := range []struct {
		file, text string
		want       int
	}{
		{"package.json", `{"@anthropic-ai/claude-code": "1.0.110"}`, 2},
		{"package.json", `{"@anthropic-ai/claude-code": "1.0.111"}`, 1},
		{"package.json", `{"@anthropic-ai/claude-code": "^1.0.1"}`, 1},
		{"package.json", `{"@anthropic-ai/claude-code": "~2.0.1"}`, 0},
		{"package.json", `{"@anthropic-ai/claude-code": "2.0.65"}`, 0},
		{"package-lock.json", "\"node_modules/@anthropic-ai/claude-code\": {\r\n \"version\": \"2.0.9\"", 1},
		{"yarn.lock", "\"@anthropic-ai/claude-code@^2.0.0\":\n  version \"2.0.9\"", 1},
		{".devcontainer/devcontainer.json", "\ufeff" + `{"CLAUDE_CODE_VERSION": "2.0.64"}`, 1},
		{".github/workflows/ci.yml", "env:\n  RUNC_VERSION: v1.1.11", 1},
		{"Dockerfile", "RUN apt-get install runc=1.1.12-0ubuntu3", 0},
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, c.file)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		r, err := Run(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Findings[0].Problems; len(got) != c.want {
			t.Errorf("%s: got %v, want %d flags", c.text, got, c.want)
		}
	}
}

// private returns the values below keys that may hold a secret. Single short words
// are left out, since the audit's own sentences have them too.
func private(n *node, below bool) (values []string) {
	below = below || slices.Contains([]string{"env", "environment", "headers", "args", "command", "url", "apiKeyHelper"}, n.key)
	if below && len(n.text) >= 12 {
		values = append(values, n.text)
	}
	for _, kid := range n.kids {
		values = append(values, private(kid, below)...)
	}
	return values
}

func TestRealListsGiveNoValueAway(t *testing.T) {
	projects, err := filepath.Glob(filepath.Join(testenv.Lists(t), "*", "*", "*"))
	if err != nil {
		t.Fatal(err)
	}
	audited, values := 0, 0
	for _, dir := range projects {
		r, err := Run(t.Context(), dir)
		if err != nil {
			t.Logf("not audited: %v", err)
			continue
		}
		audited++
		data, err := json.Marshal(r)
		if err != nil {
			t.Fatal(err)
		}
		out := strings.ReplaceAll(string(data), dir, "")
		for _, f := range r.Findings {
			config, _ := parse(f.Path)
			if config == nil {
				continue
			}
			for _, value := range private(config, false) {
				values++
				if encoded, _ := json.Marshal(value); strings.Contains(out, string(encoded[1:len(encoded)-1])) {
					t.Errorf("%s: a value of %d bytes is in the result", f.Path, len(value))
				}
			}
		}
	}
	t.Logf("%d of %d projects, %d values", audited, len(projects), values)
	if audited < len(projects)*9/10 || values == 0 {
		t.Error("too little was audited to tell")
	}
}
