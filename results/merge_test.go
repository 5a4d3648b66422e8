//go:build cgo

package results

import (
	"errors"
	"strings"
	"testing"
)

func TestMergeKeepsTheSameCachesInEitherOrder(t *testing.T) {
	ctx, a, b := t.Context(), open(t, tempPath(t)), open(t, tempPath(t))
	for name, s := range map[string]*Store{"a": a, "b": b} {
		for _, key := range []string{"shared", name} {
			must(t, s.SaveEvidence(ctx, key, "cat", someEvidence(name)))
			must(t, s.SaveExchange(ctx, key, "tiny", []byte(`"`+name+`"`)))
		}
	}
	var contents []string
	for _, from := range [][]*Store{{a, b}, {b, a}} {
		out := open(t, tempPath(t))
		run, err := out.Merge(ctx, from...)
		must(t, err)
		if rows := scalar(t, out, `SELECT count(*) FROM evidence JOIN exchanges USING (key)`); rows != "3" || run.ID != "" {
			t.Errorf("got %s rows and the run %q", rows, run.ID)
		}
		contents = append(contents, scalar(t, out, `SELECT evidence || exchange FROM evidence JOIN exchanges USING (key) WHERE key = 'shared'`))
	}
	if contents[0] != contents[1] {
		t.Errorf("the order decides: %q", contents)
	}
}

func TestMergeRefuses(t *testing.T) {
	shard := open(t, tempPath(t))
	must(t, shard.SaveStudy(t.Context(), finished(t, shard, "").ID, Study{Shard: 2, Shards: 10_000, Manifest: "{}"}))
	if _, err := shard.Merge(t.Context(), shard); err == nil || !strings.Contains(err.Error(), "into itself") {
		t.Errorf("into itself: got %v", err)
	}
	_, err := open(t, tempPath(t)).Merge(t.Context(), shard)
	if !errors.Is(err, ErrShards) || !strings.Contains(err.Error(), "shard 1/10000, 3/10000, ") || !strings.Contains(err.Error(), " 21/10000, and 9979 more;") {
		t.Errorf("one shard of many: got %v", err)
	}
}
