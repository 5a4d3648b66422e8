package corpus

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func corpusFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my corpus.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustLoad(t *testing.T, names ...string) []Candidate {
	t.Helper()
	candidates, err := Load(names...)
	if err != nil {
		t.Fatal(err)
	}
	return candidates
}

func TestLoadFillsDefaults(t *testing.T) {
	got := mustLoad(t, corpusFile(t, `{"template": "cat {{file}}", "comment": "ignored"}`))
	// Users' files refer to IDs, so the hash must not change.
	want := []Candidate{{
		ID: "c59739ddcb39", Template: "cat {{file}}", Program: "cat",
		Source: "my corpus.jsonl", Needs: []string{"cat"}, Everyday: 1,
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestProgramAndNeeds(t *testing.T) {
	for _, test := range []struct{ line, program, needs string }{
		{`{"template": "A=1 tar c {{dir}} | gzip | tar t"}`, "tar", "tar gzip"},
		{`{"template": "echo \"$(tac {{file}})\""}`, "echo", "tac"},
		{`{"template": "> {{file}}"}`, "bash", ""},
		{`{"template": "$PAGER {{file}}; {{new}}"}`, "bash", ""},
		{`{"template": "/bin/cat {{file}}"}`, "cat", ""},
		{`{"template": "tar cz x", "program": "gtar", "needs": ["cd", "gzip"]}`, "gtar", "gzip"},
		{`{"template": "tar c x", "needs": []}`, "tar", ""},
	} {
		c := mustLoad(t, corpusFile(t, test.line))[0]
		if c.Program != test.program || strings.Join(c.Needs, " ") != test.needs {
			t.Errorf("%s: program %q, needs %q", test.line, c.Program, c.Needs)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	const good = `{"template": "true"}` + "\n\n"
	for text, want := range map[string]string{
		"":                                    ": holds no candidate",
		"\ufeff \r\n":                         ": holds no candidate",
		good + `cat x`:                        ":3: expected one JSON object",
		good + `{"op": "read"}`:               `:3: "template" is missing`,
		good + `{"template": "cat {{path}}"}`: ":3: unknown slot {{path}}; use one of {{file}}, ",
		`{"template": "cat {{ file }}"}`:      ":1: unknown slot {{ file }}",
		`{"template": "x", "op": "erase"}`:    `:1: unknown operation "erase"`,
		`{"template": "x", "everyday": 4}`:    `:1: "everyday" is 4`,
		`{"template": "x", "needs": "x"}`:     `:1: "needs" cannot be a JSON string`,
		`{"template": "x\u0000"}`:             ":1: the template holds a NUL",
		`{"schema": 2, "template": ["x"]}`:    ":1: schema 2 is newer",
		`{"schema": -1, "template": "x"}`:     ":1: there is no schema -1",
		`{"template": "` + strings.Repeat("x", maxTemplate+1) + `"}`: ":1: the template is longer",
	} {
		path := corpusFile(t, text)
		if _, err := Load("builtin", path); err == nil || !strings.HasPrefix(err.Error(), path+want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
	if _, err := Load("absent.jsonl"); err == nil || !strings.HasPrefix(err.Error(), "absent.jsonl: no such file") {
		t.Errorf("a missing file: got %v", err)
	}
}

func TestLoadAsPeopleSaveIt(t *testing.T) {
	const clean = `{"template": "echo é > {{file}}"}` + "\n" + `{"template": "rm {{file}}"}` + "\n"
	windows := "\r\n" + strings.ReplaceAll(clean, "\n", " \r\n\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	want := mustLoad(t, corpusFile(t, clean))
	for _, text := range []string{"\ufeff" + windows, utf16} {
		if got := mustLoad(t, corpusFile(t, text)); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestLoadMergesDuplicates(t *testing.T) {
	path := corpusFile(t, `{"op": "read", "template": "cat {{file}}"}
		{"op": "copy", "template": "cat {{file}}"}`)
	got := mustLoad(t, path, "builtin", path, "builtin")
	if len(got) != len(Builtin())+1 {
		t.Errorf("got %d candidates; want %d", len(got), len(Builtin())+1)
	}
	if got[0].Source != "my corpus.jsonl" || got[0].Everyday != 3 {
		t.Errorf("merged into %+v", got[0])
	}
}

func TestEncodeRoundTrips(t *testing.T) {
	want := mustLoad(t, "builtin", corpusFile(t, `{"id": "mine", "template": "a <&> b", "needs": [], "licence": "CC0-1.0"}`))
	var text strings.Builder
	if err := Encode(&text, want); err != nil {
		t.Fatal(err)
	}
	const last = `{"schema":1,"id":"mine","op":"","template":"a <&> b","program":"a",` +
		`"source":"my corpus.jsonl","needs":[],"everyday":1,"licence":"CC0-1.0"}` + "\n"
	if !strings.HasSuffix(text.String(), last) {
		t.Errorf("ends in %s", text.String()[text.Len()-len(last):])
	}
	if got := mustLoad(t, corpusFile(t, text.String())); !reflect.DeepEqual(got, want) {
		t.Error("the corpus changed on its way through a file")
	}
}

func TestHash(t *testing.T) {
	candidates := mustLoad(t)
	want := Hash(candidates)
	slices.Reverse(candidates)
	candidates[0].Source = "elsewhere"
	if Hash(candidates) != want {
		t.Error("order or source changed the hash")
	}
	candidates[0].Template += " x"
	if Hash(candidates) == want {
		t.Error("a template did not change the hash")
	}
}
