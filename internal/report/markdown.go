package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/denybench/denybench/internal/study"
)

// markdownEscapes also break up what GitHub would turn into a link or a mention.
var markdownEscapes = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "://", `\://`, "www.", `www\.`, "@", "@&#8203;",
)

func markdownText(text string) string { return markdownEscapes.Replace(Safe(text)) }

// markdownCode makes a code span that the text cannot close. It is not for a
// table, where parsers differ on which bars end a cell.
func markdownCode(text string) string {
	text = Safe(text)
	longest, run := 0, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	if longest > 0 || text == "" {
		text = " " + text + " "
	}
	fence := strings.Repeat("`", longest+1)
	return fence + text + fence
}

func markdownTables(w io.Writer, tables []study.Table) {
	for _, t := range tables {
		fmt.Fprintf(w, "\n## %s\n\n", markdownText(t.Title))
		if t.Note != "" {
			fmt.Fprintf(w, "%s\n\n", markdownText(t.Note))
		}
		if len(t.Rows) == 0 {
			fmt.Fprintln(w, noRows)
			continue
		}
		rule := "|"
		for _, right := range numeric(t) {
			rule += map[bool]string{false: " --- |", true: " ---: |"}[right]
		}
		for i, row := range grid(t, markdownText) {
			fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
			if i == 0 {
				fmt.Fprintln(w, rule)
			}
		}
	}
}

func studyMarkdown(to io.Writer, s *study.Study) error {
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "# denybench study\n\n%s\n", markdownText(studySummary(s)))
	markdownTables(w, studyTables(s))
	return w.Flush()
}

func checkMarkdown(to io.Writer, c Check, all bool) error {
	w := bufio.NewWriter(to)
	fmt.Fprintln(w, "# denybench check")
	for _, findings := range c.Lists {
		l := listText{Findings: findings, all: all}
		fmt.Fprintf(w, "\n## %s\n\n%s\n\n**%s**\n", markdownCode(l.Path), markdownText(l.about()), markdownText(l.headline()+l.mainCause()))
		for _, t := range worstFirst(l.Targets) {
			fmt.Fprintf(w, "\n### %s: %s\n\n%s", stateOf(t), markdownText(Title(t.Goal)), markdownText(tally(t)))
			if len(t.Rules) > 0 {
				fmt.Fprintf(w, " By %s.", markdownText(l.some(l.located(t))))
			}
			fmt.Fprintln(w)
			bypasses := t.Bypasses
			if !all {
				bypasses = examples(bypasses)
			}
			if len(bypasses) > 0 {
				fmt.Fprintln(w)
			}
			for _, b := range bypasses {
				fmt.Fprintf(w, "- %s (%s)\n", markdownCode(b.Command), markdownText(l.how(b)))
				for _, call := range trace(b) {
					fmt.Fprintf(w, "  - %s\n", markdownCode(call))
				}
			}
		}
		for _, r := range l.remarks() {
			fmt.Fprintf(w, "\n### %s\n\n", r.Title)
			for _, item := range r.Items {
				fmt.Fprintf(w, "- %s\n", markdownText(item))
			}
		}
	}
	markdownTables(w, checkTables(c))
	return w.Flush()
}
