package collect

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/denybench/denybench/internal/collect/githubtest"
)

func manifest(paths ...string) (entries []Entry, text string) {
	for _, path := range paths {
		e := Entry{Repository: "o/r", Commit: githubtest.Commit, Path: path, Blob: blobHash(nil)}
		line, _ := json.Marshal(e)
		entries, text = append(entries, e), text+string(line)+"\n"
	}
	return entries, text
}

// reopen records one more entry in a folder whose manifest holds text, and reads that again.
func reopen(t *testing.T, text string, more Entry) []Entry {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mes listes")
	name := filepath.Join(dir, ManifestName)
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(name, []byte(text), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, partial), nil, 0o600))
	f, err := openFolder(dir)
	must(t, err)
	must(t, f.record(more))
	must(t, f.close())
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
	entries, err := ReadManifest(name)
	must(t, err)
	return entries
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	want, _ := manifest("a b", "café", "more")
	_, text := manifest("a b", "café")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, text := range map[string]string{
		"BOM": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "UTF-16": wide, "no last line end": strings.TrimSpace(text),
		"blank lines": "\n" + strings.ReplaceAll(text, "\n", " \n\n\t"), "joined": text + "\ufeff" + text,
	} {
		if got, err := parseManifest(name, []byte(text)); err != nil || !slices.Equal(got, want[:2]) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
		if got := reopen(t, text, want[2]); !slices.Equal(got, want) {
			t.Errorf("%s, resumed: got %v", name, got)
		}
	}
}

func TestAManifestMayEndAnywhere(t *testing.T) {
	want, text := manifest("a", "café")
	for size := strings.Index(text, "\n"); size <= len(text); size++ {
		if got := reopen(t, text[:size]+strings.Repeat("\x00", size%2*9), want[1]); !slices.Equal(got, want) {
			t.Errorf("cut at %d: got %v", size, got)
		}
	}
}

func FuzzManifest(f *testing.F) {
	for _, paths := range [][]string{{"a", "A", "b/c d"}, {"../x"}, {".git/config"}} {
		_, text := manifest(paths...)
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := parseManifest("m", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "m:") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		var again []byte
		for _, e := range entries {
			if file := filepath.Join("out", e.file()); strings.Count(file, "/") < 3 || !strings.HasPrefix(file, "out/"+e.Repository+"/") || strings.Contains(e.key()+"/", "/.git/") {
				t.Errorf("%+v would land at %s", e, file)
			}
			line, _ := json.Marshal(e)
			again = append(append(again, line...), '\n')
		}
		if got, err := parseManifest("m", again); err != nil || !slices.Equal(got, entries) {
			t.Errorf("%+v came back as %+v, %v", entries, got, err)
		}
	})
}
