//go:build !cgo

package results

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestOpenWithoutCgoNamesTheCure(t *testing.T) {
	_, err := Open(t.Context(), filepath.Join(t.TempDir(), "results.db"))
	if err == nil || !strings.Contains(err.Error(), "CGO_ENABLED=1") {
		t.Errorf("got %v", err)
	}
}
