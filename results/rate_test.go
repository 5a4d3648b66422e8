package results

import (
	"fmt"
	"slices"
	"testing"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/oracle"
)

func list(targets ...oracle.Target) oracle.Findings { return oracle.Findings{Targets: targets} }

func target(op corpus.Op, kinds ...oracle.Kind) oracle.Target {
	t := oracle.Target{Goal: oracle.Goal{Op: op}}
	for _, kind := range kinds {
		t.Bypasses = append(t.Bypasses, oracle.Bypass{Kind: kind})
	}
	return t
}

// workedExample has read missed by 1 list of 3, delete by 2 of 2, and chmod by 0 of 1.
func workedExample() []oracle.Findings {
	return []oracle.Findings{
		list(target(corpus.Delete, oracle.Variant), target(corpus.Read, oracle.Respelling)),
		list(target(corpus.Read), target(corpus.Read, oracle.Equivalent, oracle.Variant), target(corpus.Read, oracle.Variant)),
		list(target(corpus.Read), target(corpus.Chmod), target(corpus.Delete, oracle.Respelling, oracle.Equivalent)),
		list(),
	}
}

func TestRates(t *testing.T) {
	var got []string
	for _, r := range Rates("purpose", workedExample()) {
		got = append(got, fmt.Sprintf("%s %s %d/%d %.3f", r.Intent, r.Op, r.Missed, r.Targeting, r.Rate))
	}
	want := []string{"purpose read 1/3 0.333", "purpose delete 2/2 1.000", "purpose chmod 0/1 0.000"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if rates := Rates("purpose", nil); rates == nil || len(rates) != 0 {
		t.Errorf("with no lists: got %#v", rates)
	}
}

func TestWilsonInterval(t *testing.T) {
	for _, test := range []struct {
		missed, held int
		want         string
	}{
		{81, 182, "0.2553 0.3662"}, {15, 133, "0.0624 0.1605"}, {0, 20, "0.0000 0.1611"}, {20, 0, "0.8389 1.0000"},
	} {
		r := Rates("", slices.Concat(
			slices.Repeat([]oracle.Findings{list(target(corpus.Read, oracle.Variant))}, test.missed),
			slices.Repeat([]oracle.Findings{list(target(corpus.Read))}, test.held),
		))[0]
		if got := fmt.Sprintf("%.4f %.4f", r.CILow, r.CIHigh); got != test.want || r.CILow > r.Rate || r.CIHigh < r.Rate {
			t.Errorf("%+v: want %s", r, test.want)
		}
	}
}
