package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Agent returns the path of a program that scripts/agents installed: claude, codex
// or cc-safety-net. No test uses a contributor's own copy.
func Agent(tb testing.TB, program string) string {
	tb.Helper()
	dir := os.Getenv("DENYBENCH_TEST_AGENTS")
	if dir == "" {
		Missing(tb, "DENYBENCH_TEST_AGENTS is not set; see docs/architecture.md")
	}
	path := filepath.Join(dir, "node_modules", ".bin", program)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "%v; run scripts/agents", err)
	}
	return path
}
