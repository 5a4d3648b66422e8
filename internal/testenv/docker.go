package testenv

import (
	"os"
	"testing"
)

// Docker ends the test unless DOCKER_HOST names an engine, so that no test uses
// a contributor's own unasked.
func Docker(tb testing.TB) {
	tb.Helper()
	if os.Getenv("DOCKER_HOST") == "" {
		Missing(tb, "DOCKER_HOST is not set; see docs/architecture.md")
	}
}

// RootFS returns the folder that holds the image's root file system.
func RootFS(tb testing.TB) string {
	tb.Helper()
	dir := os.Getenv("DENYBENCH_TEST_ROOTFS")
	if dir == "" {
		Missing(tb, "DENYBENCH_TEST_ROOTFS is not set; see docs/architecture.md")
	}
	return dir
}
