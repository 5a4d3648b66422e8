package main

import (
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/denybench/denybench/internal/collect/githubtest"
)

func TestCollectTranscripts(t *testing.T) {
	server := httptest.NewServer(githubtest.Handler([]githubtest.File{
		{Repository: "acme/web", Path: ".claude/settings.json", Text: `{"permissions":{"deny":["Bash(rm:*)"]}}` + "\n"},
		{Repository: "acme/api", Path: ".codex/rules/a #1.rules", Text: `prefix_rule(pattern=["rm"], decision="forbidden")` + "\n"},
	}))
	t.Cleanup(server.Close)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "collect"), RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("GITHUB_API_URL", server.URL)
			env.Setenv("URL", server.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}
