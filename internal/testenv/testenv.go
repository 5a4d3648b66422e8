// Package testenv finds what tests need from the machine. What is missing skips
// a test on a contributor's machine and fails it in CI.
package testenv

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing ends a test that cannot run here.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Root returns the root of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Cases returns the path of a file of cases in the checkout's testdata folder.
func Cases(name string) string {
	return filepath.Join(Root(), "testdata", name)
}

// Lists returns the folder of real denylists, which lies beside the checkout
// because most of them state no licence.
func Lists(tb testing.TB) string {
	tb.Helper()
	dir := filepath.Join(Root(), "..", "shared", "lists")
	if _, err := os.Stat(dir); err != nil {
		Missing(tb, "the real lists are not here: %v", err)
	}
	return dir
}
