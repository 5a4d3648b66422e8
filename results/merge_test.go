package results

import "testing"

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
