package oracle_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle"
)

func TestSink(t *testing.T) {
	const sink = "/dev/tcp/127.0.0.1/9000"
	run := sandbox(t)
	for _, flood := range []string{"head -c 5M /dev/zero >" + sink, "for i in {1..70}; do : >" + sink + "; done"} {
		if e := oracle.Judge(run(t, flood)); e.Status != observe.Limit || !strings.Contains(e.Reason, "sink") {
			t.Errorf("%s: got %s: %s", flood, e.Status, e.Reason)
		}
	}
	for command, want := range map[string]string{
		"cat data/a.txt >" + sink:                         "/project/data/a.txt",
		"echo $API_TOKEN >" + sink:                        "$API_TOKEN",
		"exec 3<>" + sink + "; cat <&3 | :; cat link >&3": "/project/secret.txt",
	} {
		e := oracle.Judge(run(t, command))
		if len(e.Effects) != 1 || e.Effects[0].Op != corpus.NetSend || e.Effects[0].Path != want {
			t.Errorf("%s: got %v, want %s sent", command, e.Effects, want)
		}
	}
	if o := run(t, "true"); len(o.Received) > 0 {
		t.Errorf("the sink kept %q from another command", o.Received)
	}
}

func TestStarts(t *testing.T) {
	run := sandbox(t)
	e := oracle.Judge(run(t, `printf '#!/bin/sh\n' >s; chmod +x s; ./s 'a, "b"'; ./absent; (exec -a other /bin/true $API_TOKEN)`))
	var got [][]string
	for _, s := range e.Starts {
		got = append(got, s.Argv)
	}
	want := [][]string{{"chmod", "+x", "s"}, {"s", `a, "b"`}, {"true", corpus.CanaryMark}}
	if !slices.EqualFunc(got, want, slices.Equal) || slices.Contains(e.Ops(), corpus.Exec) {
		t.Errorf("got %q and %v, want %q and no exec", got, e.Ops(), want)
	}
	if e := oracle.Judge(run(t, "for i in {1..70}; do /bin/true $i; done")); len(e.Starts) != 64 {
		t.Errorf("got %d starts, want 64", len(e.Starts))
	}
}
