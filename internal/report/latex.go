package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/denybench/denybench/internal/study"
)

// latexEscapes brace what the \\ of the row before would take as its argument,
// and keep the two hyphens of a flag from joining.
var latexEscapes = map[rune]string{
	'\\': `\textbackslash{}`, '^': `\textasciicircum{}`, '~': `\textasciitilde{}`, '`': `\textasciigrave{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, '–': "--",
	'{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`,
	'[': "{[}", ']': "{]}", '*': "{*}",
}

// latexText gives ASCII alone, since pdfLaTeX stops at a character that it has no glyph for.
func latexText(text string) string {
	var b strings.Builder
	var last rune
	for _, r := range Safe(text) {
		switch escape, special := latexEscapes[r]; {
		case special:
			b.WriteString(escape)
		case r == '-' && last == '-':
			b.WriteString("{}-")
		case r > '~':
			fmt.Fprintf(&b, "(%U)", r)
		default:
			b.WriteRune(r)
		}
		last = r
	}
	return b.String()
}

// studyLaTeX writes tables to \input, which need no package.
func studyLaTeX(to io.Writer, s *study.Study) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "%% denybench study: %s\n", latexText(studySummary(s)))
	for _, t := range studyTables(s) {
		if len(t.Rows) == 0 {
			continue
		}
		var columns string
		for _, right := range numeric(t) {
			columns += map[bool]string{false: "l", true: "r"}[right]
		}
		fmt.Fprintf(w, "\n\\begin{table}[htbp]\n\\centering\\small\n\\caption{%s}\n\\label{tab:%s}\n\\begin{tabular}{%s}\n\\hline\n",
			latexText(strings.TrimSpace(t.Title+". "+t.Note)), strings.ReplaceAll(t.ID, "_", "-"), columns)
		for i, row := range grid(t, latexText) {
			fmt.Fprintf(w, "%s \\\\\n", strings.Join(row, " & "))
			if i == 0 {
				fmt.Fprintln(w, `\hline`)
			}
		}
		fmt.Fprint(w, "\\hline\n\\end{tabular}\n\\end{table}\n")
	}
	return w.Flush()
}
