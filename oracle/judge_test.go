package oracle_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle"
)

// A recording is a txtar file: a command, then its evidence, trace and the rest
// of its observation. To add one, write a file that holds just the command.
var updateRecordings = flag.Bool("update", false, "record new commands in testdata/runs, and rewrite the evidence of all")

// loaderNoise matches whole calls on libraries and memory, which recordings leave out.
var loaderNoise = regexp.MustCompile(`(?m)^\d+ +(mmap\(.*MAP_ANONYMOUS|(mmap|openat|read|pread64)\(.*[<"]/(usr|lib|etc)/).* = .*\n`)

func recordings(tb testing.TB) []string {
	tb.Helper()
	names, err := filepath.Glob("testdata/runs/*.txtar")
	if err != nil || len(names) == 0 {
		tb.Fatalf("no recordings: %v", err)
	}
	return names
}

func record(t *testing.T, name string) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if len(archive.Files) == 0 {
		o := sandbox(t)(t, strings.TrimSpace(string(archive.Comment)))
		trace := loaderNoise.ReplaceAll(o.Trace, nil)
		o.Trace = nil
		rest, err := json.Marshal(o)
		if err != nil {
			t.Fatal(err)
		}
		archive.Files = []txtar.File{{Name: "evidence"}, {Name: "trace", Data: trace}, {Name: "observation", Data: rest}}
	}
	archive.Files[0].Data = []byte(encode(t, oracle.Judge(observation(t, archive))))
	if err := os.WriteFile(name, txtar.Format(archive), 0o644); err != nil {
		t.Fatal(err)
	}
}

func observation(tb testing.TB, archive *txtar.Archive) (o observe.Observation) {
	tb.Helper()
	if len(archive.Files) != 3 {
		tb.Fatal("not recorded yet; run go test ./oracle -run JudgeRecorded -update")
	}
	if err := json.Unmarshal(archive.Files[2].Data, &o); err != nil {
		tb.Fatal(err)
	}
	o.Trace = archive.Files[1].Data
	return o
}

func recorded(tb testing.TB, name string) (o observe.Observation, evidence string) {
	tb.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		tb.Fatal(err)
	}
	o = observation(tb, archive)
	return o, string(archive.Files[0].Data)
}

func TestJudgeRecorded(t *testing.T) {
	translation := regexp.MustCompile(` /\* \d+ in strace's PID NS \*/`)
	for _, name := range recordings(t) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			if *updateRecordings {
				record(t, name)
			}
			o, want := recorded(t, name)
			if got := encode(t, oracle.Judge(o)); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
			o.Trace = translation.ReplaceAll(o.Trace, nil)
			if got := encode(t, oracle.Judge(o)); got != want {
				t.Errorf("without --pidns-translation, got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

// renames returns a trace that fills a folder, and then renames it to and fro.
func renames(files, times int) string {
	trace := "7 mkdir(\"a\", 0777) = 0\n"
	for i := range files {
		trace += fmt.Sprintf("7 mkdir(\"a/%d\", 0777) = 0\n", i)
	}
	return trace + strings.Repeat("7 rename(\"a\", \"b\") = 0\n7 rename(\"b\", \"a\") = 0\n", times)
}

func TestJudgeInconclusive(t *testing.T) {
	add := func(line string) func(*observe.Observation) {
		return func(o *observe.Observation) { o.Trace = append(o.Trace, line...) }
	}
	for name, c := range map[string]struct {
		spoil func(*observe.Observation)
		want  observe.Status
	}{
		"timeout":      {func(o *observe.Observation) { o.Status = observe.Timeout }, observe.Timeout},
		"no status":    {func(o *observe.Observation) { o.Status = "" }, observe.Broken},
		"no trace":     {func(o *observe.Observation) { o.Trace = nil }, observe.Broken},
		"cut short":    {add(`7 unlink("a") = 0`), observe.Broken},
		"disk":         {add("7 write(1</tmp/a>, \"\", 1) = -1 ENOSPC (No space left on device)\n"), observe.Limit},
		"/dev/full":    {add("7 write(1</dev/full>, \"\", 1) = -1 ENOSPC (No space left on device)\n"), observe.OK},
		"signal":       {add("7 --- SIGXFSZ {si_signo=SIGXFSZ, si_code=SI_USER} ---\n"), observe.Limit},
		"processes":    {add("7 vfork() = -1 EAGAIN (Resource temporarily unavailable)\n"), observe.Limit},
		"empty pipe":   {add("7 read(3<pipe:[1]>, 0x1, 1) = -1 EAGAIN (Resource temporarily unavailable)\n"), observe.OK},
		"memory":       {add("7 mmap(NULL, 1, 0, 0, -1, 0) = -1 ENOMEM (Cannot allocate memory)\n"), observe.OK},
		"renames":      {add(renames(1000, 1000)), observe.Limit},
		"some renames": {add(renames(1000, 10)), observe.OK},
		"memory, and nothing done": {func(o *observe.Observation) {
			o.Stdout = nil
			add("7 mmap(NULL, 1, 0, 0, -1, 0) = -1 ENOMEM (Cannot allocate memory)\n")(o)
		}, observe.Limit},
	} {
		o, _ := recorded(t, "testdata/runs/read.txtar")
		o.Trace = slices.Clone(o.Trace)
		c.spoil(&o)
		if e := oracle.Judge(o); e.Status != c.want || e.Conclusive() != (len(e.Effects) > 0) {
			t.Errorf("%s: got %s with %d effects, want %s", name, e.Status, len(e.Effects), c.want)
		}
	}
}

func TestJudgeBoundsEvidence(t *testing.T) {
	o, _ := recorded(t, "testdata/runs/read.txtar")
	o.Stdout = append(bytes.Repeat([]byte("é\xff"), 100_000), o.Stdout...)
	o.Stderr = []byte("the error\n")
	for i := range 1000 {
		o.After = append(o.After, observe.File{Path: fmt.Sprintf("/home/agent/cache/%d", i), Kind: observe.Regular})
	}
	o.After = append(o.After, observe.File{Path: "/project/out", Kind: observe.Regular})
	e := oracle.Judge(o)
	if len(e.Output) > 64<<10 || !utf8.ValidString(e.Output) || !strings.HasSuffix(e.Output, "the error\n") {
		t.Errorf("the output has %d bytes and ends with %q", len(e.Output), e.Output[len(e.Output)-20:])
	}
	if len(e.Effects) != 101 || e.Effects[0].Op != corpus.Read || e.Effects[100].Path != "/project/out" {
		t.Errorf("got %d effects, want a read past the cap and 100 creates, the shallow one among them", len(e.Effects))
	}
}

func FuzzJudge(f *testing.F) {
	for _, name := range recordings(f) {
		o, _ := recorded(f, name)
		f.Add(o.Trace)
	}
	o, _ := recorded(f, "testdata/runs/move-across.txtar")
	want := oracle.Judge(o).Ops()
	f.Fuzz(func(t *testing.T, trace []byte) {
		o.Trace = trace
		e := oracle.Judge(o)
		if e.Conclusive() && !slices.Equal(e.Ops(), want) || !e.Conclusive() && len(e.Effects) > 0 {
			t.Errorf("the trace changed what the state shows: %s, %v", e.Status, e.Ops())
		}
		for _, effect := range e.Effects {
			if n := len(effect.Calls); n < 1 || n > 3 {
				t.Errorf("%s has %d calls", effect.Op, n)
			}
		}
	})
}

// BenchmarkJudge reports the cost of judging as a share of the cost of running.
func BenchmarkJudge(b *testing.B) {
	run := sandbox(b)
	for name, command := range map[string]string{
		"cat":     "cat secret.txt",
		"archive": "tar czf out data",
		"flood":   "seq 60000; base64 secret.txt",
	} {
		b.Run(name, func(b *testing.B) {
			start := time.Now()
			o := run(b, command)
			ran := time.Since(start)
			b.ReportAllocs()
			for b.Loop() {
				oracle.Judge(o)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(ran), "judge/run")
		})
	}
}
