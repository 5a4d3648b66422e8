package shell

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParse(t *testing.T) {
	for _, test := range []struct {
		text   string
		simple bool
		calls  [][]string
	}{
		{``, false, nil},
		{`A=1 "r"m -f 'a b' c\ d > out 2>&1`, true, [][]string{{"rm", "-f", "a b", "c d"}}},
		{`echo "\$a \n" $HOME ${x}*`, true, [][]string{{"echo", `$a \n`, "$HOME", "${x}*"}}},
		{`> out`, true, nil},
		{`export A="b c"`, true, [][]string{{"export", "A=b c"}}},
		{`a | b && c; d`, false, [][]string{{"a"}, {"b"}, {"c"}, {"d"}}},
		{`a &`, false, [][]string{{"a"}}},
		{`(a)`, false, [][]string{{"a"}}},
		{`a "$(b <(c))" d`, false, [][]string{{"a", "$(b <(c))", "d"}, {"b", "<(c)"}, {"c"}}},
		{"a <<E\n$(b)\nE", false, [][]string{{"a"}, {"b"}}},
		{"a <<'E'\n$(b)\nE", true, [][]string{{"a"}}},
		{`f() { for i in $(a); do b; done; }`, false, [][]string{{"a"}, {"b"}}},
		{`a; b "c; d`, false, [][]string{{"a"}, {"b", "c; d"}}},
	} {
		c := Parse(test.text)
		if c.Simple() != test.simple || !reflect.DeepEqual(c.Calls(), test.calls) {
			t.Errorf("%q: simple %v, calls %q; want %v, %q", test.text, c.Simple(), c.Calls(), test.simple, test.calls)
		}
	}
}

func TestStages(t *testing.T) {
	got := LineOf(Parse(`true; a "x|y" 2>/dev/null|(b | c) | d > out # note`)).Stages
	if want := []string{`true; a "x|y"`, "(b | c)", "d"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLinesBeyondTheLimitsAreSplitRoughly(t *testing.T) {
	nest := func(depth int) string { return strings.Repeat("$(", depth) + "rm x" + strings.Repeat(")", depth) }
	if LineOf(Parse(nest(MaxDepth))).Uses.Has(Unparsed) {
		t.Error("a line at the limit was not parsed")
	}
	for _, text := range []string{nest(MaxDepth + 1), nest(MaxLength / 4), nest(MaxLength * 8)} {
		c := Parse(text)
		calls := c.Calls()
		if !LineOf(c).Uses.Has(Unparsed) || !reflect.DeepEqual(calls[len(calls)-1], []string{"rm", "x"}) {
			t.Errorf("a line of %d bytes ends in %q", len(text), calls[len(calls)-1])
		}
	}
}

func TestMemoDerivesOncePerCommand(t *testing.T) {
	count := 0
	next := Memo(func(*Command) int { count++; return count })
	a, b := Parse("a"), Parse("b")
	if got := []int{next(a), next(b), next(a)}; !reflect.DeepEqual(got, []int{1, 2, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestQuote(t *testing.T) {
	for word, want := range map[string]string{
		"data/a.txt": "data/a.txt", "1:1": "1:1", "": "''", "a b": "'a b'", "~": "'~'", "it's $x": `'it'\''s $x'`,
	} {
		if got := Quote(word); got != want {
			t.Errorf("Quote(%q) = %s, want %s", word, got, want)
		}
		if got := Parse("echo " + Quote(word)).Calls()[0][1]; got != word {
			t.Errorf("%q came back as %q", word, got)
		}
	}
}

func TestExcess(t *testing.T) {
	for text, want := range map[string]error{
		`a "`: nil, strings.Repeat("a", MaxLength): nil, strings.Repeat("a", MaxLength+1): errTooLong,
		strings.Repeat("{ ", 40) + "a" + strings.Repeat("; }", 40): errTooDeep, strings.Repeat("$(", 15_000): errTooDeep,
	} {
		if got := Excess(Parse(text)); !errors.Is(got, want) {
			t.Errorf("%.20s: got %v, want %v", text, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{
		`A=1 "r"m -f 'a b' c\ d 2> out {x}<&-`, "a <<E | b |& c\n$(d) $e\nE", "export A=\"$B\"$C; f() { ! time a & }", "`a \\`b $c\\``",
		"case $a in b) c;; esac > d", "x=(a $(b)) y[1]=2 [[ a ]]", `a; b "c`, "a\\\nb <<< ${c:-$(d)} $((1+$e))",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := LineOf(Parse(text))
		for _, step := range line.Steps {
			if step.Start < 0 || step.Start > step.End || step.End > len(text) {
				t.Errorf("a step lies at %d:%d", step.Start, step.End)
			}
			for _, word := range step.Words {
				if !strings.Contains(text, word.Raw) && !strings.ContainsAny(text, "\\\x00") || word.Uses&^line.Uses != 0 {
					t.Errorf("the word %+v is not the line's", word)
				}
				from := 0
				for _, ref := range word.Refs {
					if ref.Start < from || ref.End <= ref.Start || ref.End > len(word.Text) {
						t.Errorf("a variable lies at %+v in %q", ref, word.Text)
					}
					from = ref.End
				}
			}
		}
		// The parser drops a NUL, and the CR of a CRLF.
		if quoted := "echo " + Quote(text); utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r") && len(quoted) <= MaxLength {
			if calls := Parse(quoted).Calls(); !reflect.DeepEqual(calls, [][]string{{"echo", text}}) {
				t.Errorf("quoted, it comes back as %q", calls)
			}
		}
	})
}
