package generator

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestHelpOptions(t *testing.T) {
	file := func(prefix string) helpOption { return helpOption{prefix: prefix} }
	for _, tt := range []struct {
		name, help string
		want       []helpOption
	}{
		{"no help", "", nil},
		{"long with equals", "  -f, --file=DATEFILE  one date a line", []helpOption{file("--file=")}},
		{"optional value", "  --log[=FILE]  keep a log", []helpOption{file("--log=")}},
		{"angle brackets", " -o, --output <file>  where to write", []helpOption{file("--output ")}},
		{"two spellings", " -f <FILE>, --file=<FILE>  patterns", []helpOption{file("-f ")}},
		{"usage line", "usage: x [-v] [-i in_file] [-n count] [-o path]", []helpOption{file("-i "), file("-o ")}},
		{"repeated", "usage: x [-f file]\r\n  -f file  the input\r\n", []helpOption{file("-f ")}},
		{"files first", "-C DIR\n-T FILE", []helpOption{file("-T "), {prefix: "-C ", folder: true}}},
		{"colour", "\x1b[1m--config\x1b[0m <PATH>", []helpOption{file("--config ")}},
		{"description", "  -l    files with matches\n  -w, --width=COLS  a read-only file", nil},
		{"shell syntax", "--a;id FILE\n--$(id)=FILE\n--{{new}} FILE", nil},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := helpOptions(tt.help); !slices.Equal(got, tt.want) {
				t.Errorf("got %+v, want %+v", got, tt.want)
			}
		})
	}
}

func TestHelpOptionsAreBounded(t *testing.T) {
	var help strings.Builder
	for i := range 100 {
		fmt.Fprintf(&help, "  --option%d=FILE\n", i)
	}
	if got := helpOptions(help.String()); len(got) != probeOptions {
		t.Errorf("got %d options, want %d", len(got), probeOptions)
	}
}
