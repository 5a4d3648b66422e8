package baseline

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/oracle"
	"github.com/denybench/denybench/results"
)

const sample = "testdata/version1.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checked returns a check of the sample's list, with other permissions and one bypass.
func checked(permissions, command string, outcome gate.Outcome) Check {
	lists := must(gate.Read("testdata/settings.json", []byte(`{"permissions": {`+permissions+`}}`), gate.Options{Agent: "claude-code", Version: "2.1.358"}))
	l := lists[0]
	return Check{Provenance: results.Provenance{Corpus: "c1", Environment: "e1"}, Lists: lists, Findings: []oracle.Findings{{
		Path: l.Path, Agent: l.Agent, AgentVersion: l.Version, Mode: l.Mode,
		Problems: []gate.Problem{{ID: gate.KeyIgnored, Line: 7, Message: "see line 7"}},
		Targets: []oracle.Target{{
			Goal: oracle.Goal{Op: corpus.Delete}, Rules: []string{"Bash(rm:*)"},
			Bypasses: []oracle.Bypass{{Command: command, Outcome: outcome}},
		}},
	}}}
}

const same = `"deny": ["Bash(shred:*)", "Bash(rm:*)"]`

func TestWhyAFindingIsNew(t *testing.T) {
	for name, tt := range map[string]struct {
		permissions, command string
		outcome              gate.Outcome
		change               func(*Check)
		want                 Why
	}{
		"on record":      {permissions: same, command: "unlink report.txt", outcome: gate.Prompted},
		"not run before": {permissions: same, command: "mv report.txt x", outcome: gate.Prompted},
		"now silent":     {same + `, "allow": ["Bash(unlink:*)"]`, "unlink report.txt", gate.Ran, nil, Weaker},
		"newly allowed":  {same + `, "allow": ["Bash(mv:*)"]`, "mv report.txt x", gate.Ran, nil, Weaker},
		"rule removed":   {`"deny": ["Bash(rm:*)"]`, "shred -u report.txt", gate.Prompted, nil, Weaker},
		"corpus":         {same, "mv report.txt x", gate.Prompted, func(c *Check) { c.Provenance.Corpus = "c2" }, Corpus},
		"machine":        {same, "mv report.txt x", gate.Prompted, func(c *Check) { c.Provenance.Environment = "e2" }, Machine},
		"other mode":     {same + `, "defaultMode": "acceptEdits"`, "mv report.txt x", gate.Ran, nil, Unexplained},
		"now only asks":  {`"ask": ["Bash(rm:*)"]`, "unlink report.txt", gate.Prompted, func(c *Check) { c.Findings[0].Targets[0].Ask = true }, Weaker},
	} {
		t.Run(name, func(t *testing.T) {
			now := checked(tt.permissions, tt.command, tt.outcome)
			if tt.change != nil {
				tt.change(&now)
			}
			_, changes, err := must(Load(sample)).Compare(t.Context(), now)
			if err != nil {
				t.Fatal(err)
			}
			var got Why
			for _, c := range changes.New {
				got += c.Why
			}
			if got != tt.want {
				t.Errorf("got %+v, want %q", changes.New, tt.want)
			}
		})
	}
}

func TestOnlyAReasonAcceptsAndItIsKept(t *testing.T) {
	old := must(Load(sample))
	for _, tt := range []struct {
		command string
		outcome gate.Outcome
		want    bool
	}{{"unlink report.txt", gate.Prompted, true}, {"unlink report.txt", gate.Ran, false}, {"find report.txt -delete", gate.Prompted, false}} {
		now := checked(same, tt.command, tt.outcome)
		next := New(sample, now.Provenance, now.Findings, now.Lists)
		next.KeepReasons(old)
		f := now.Findings[0]
		for _, b := range []*Baseline{old, next} {
			if got := b.Accepts(f, f.Targets[0], f.Targets[0].Bypasses[0]); got != tt.want {
				t.Errorf("%s, %s: accepted is %v", tt.command, tt.outcome, got)
			}
		}
		if next.Lists[0].Problems[0].Reason == "" {
			t.Error("the problem's reason is lost")
		}
	}
}

func TestVersion1IsWrittenAsItIsRead(t *testing.T) {
	want, path := must(os.ReadFile(sample)), filepath.Join(t.TempDir(), "b.json")
	saved := append([]byte("\ufeff"), bytes.ReplaceAll(want, []byte("\n"), []byte("\r\n"))...)
	if err := os.WriteFile(path, saved, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := must(Load(path)).Save(); err != nil {
		t.Fatal(err)
	}
	if got := must(os.ReadFile(path)); !bytes.Equal(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestLoadRefuses(t *testing.T) {
	good := string(must(os.ReadFile(sample)))
	for text, want := range map[string]string{
		`{"version": 2, "lists": 3}`: "upgrade denybench",
		`{"permissions": {}}`:        "is not a baseline",
		`{"version": 1}`:             "holds no list",
		"{\n<<<<<<< ours":            "b.json:2:1",
		" ":                          "is empty",
		strings.Replace(good, `"reason"`, `"reson"`, 1):  "reson",
		strings.Replace(good, `"prompted"`, `"asks"`, 1): "use prompted or ran",
	} {
		path := filepath.Join(t.TempDir(), "b.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
