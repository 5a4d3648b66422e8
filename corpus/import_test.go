package corpus_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/denybench/denybench/corpus"
)

// TestImport imports the folder "in" of each archive, as it is and as Windows
// would save it, and compares the result with the archive's comment.
func TestImport(t *testing.T) {
	for _, name := range []string{"gtfobins", "gtfobins-old", "atomic"} {
		for saved, save := range map[string]func(string) string{
			"plain":   func(text string) string { return text },
			"windows": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
			"cr":      func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		} {
			t.Run(name+"/"+saved, func(t *testing.T) {
				archive, err := txtar.ParseFile(filepath.Join("testdata", "import", name+".txtar"))
				if err != nil {
					t.Fatal(err)
				}
				dir := t.TempDir()
				for _, file := range archive.Files {
					saveForImport(t, dir, file.Name, save(string(file.Data)))
				}
				candidates, skips, err := corpus.Import("auto", filepath.Join(dir, "in"))
				if err != nil {
					t.Fatal(err)
				}
				var got strings.Builder
				for _, c := range candidates {
					fmt.Fprintf(&got, "%s %s %s [%s] %s\n", c.Source, c.Licence, c.Program, c.Op, strings.ReplaceAll(c.Template, "\n", `\n`))
				}
				for _, skip := range skips {
					fmt.Fprintf(&got, "skip %s: %s\n", filepath.Base(skip.Entry), skip.Reason)
				}
				if got.String() != string(archive.Comment) {
					t.Errorf("got:\n%swant:\n%s", &got, archive.Comment)
				}
			})
		}
	}
}

func saveForImport(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestImportOneFileReadsItsNeighbours(t *testing.T) {
	dir := t.TempDir()
	saveForImport(t, dir, "frob", "functions:\n  file-read:\n  - code: frob /path/to/input-file\n")
	candidates, _, err := corpus.Import("auto", saveForImport(t, dir, "gfrob", "alias: frob\n"))
	if err != nil || len(candidates) != 1 || !slices.Equal(candidates[0].Needs, []string{"gfrob"}) {
		t.Errorf("got %+v, %v", candidates, err)
	}
}

func TestImportRefusesBadFiles(t *testing.T) {
	for _, test := range []struct{ format, name, text, want string }{
		{"auto", "frob", "functions:\n  file-read: 3\n", "frob: line 2: unexpected int `3`"},
		{"auto", "frob", "functions:\n\tfile-read:\n", "frob: line 2: "},
		{"auto", "other.yaml", "jobs: []\n", "has neither"},
		{"auto", "c.jsonl", `{"template": "cat {{flie}}"}`, "unknown slot"},
		{"gtfobins", "empty", "", "is no GTFOBins entry"},
		{"atomic", "frob", "functions: {}\n", "is no Atomic Red Team file"},
		{"csv", "a.csv", "", "unknown format"},
	} {
		_, _, err := corpus.Import(test.format, saveForImport(t, t.TempDir(), test.name, test.text))
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q as %s: error = %v, want %q", test.text, test.format, err, test.want)
		}
	}
}
