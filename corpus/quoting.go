package corpus

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/denybench/denybench/internal/shell"
)

// quoting is how the shell reads the place where a slot stands.
type quoting int

const (
	midWord quoting = iota
	wordStart
	singleQuoted
	dollarQuoted
	doubleQuoted
	hereDocument
	literalHereDocument
)

// place is how the shell reads one byte of a command.
type place struct {
	// quoting is the innermost one.
	quoting
	// backquoted says that the shell takes out a layer of backslashes first.
	backquoted bool
}

// placesIn returns the place of each byte of code.
func placesIn(code string) []place {
	places := make([]place, len(code))
	file, err := syntax.NewParser().Parse(strings.NewReader(code), "")
	if err != nil {
		return places
	}
	span := func(n syntax.Node) []place {
		end := min(int(n.End().Offset()), len(places))
		return places[min(int(n.Pos().Offset()), end):end]
	}
	mark := func(n syntax.Node, q quoting, backquoted bool) {
		within := span(n)
		for i := range within {
			within[i] = place{q, backquoted || within[i].backquoted}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Redirect:
			if n.Hdoc == nil {
				break
			}
			if end := n.Word.Lit(); end == "" || strings.Contains(end, `\`) {
				mark(n.Hdoc, literalHereDocument, false)
			} else {
				mark(n.Hdoc, hereDocument, false)
			}
		case *syntax.CmdSubst:
			mark(n, midWord, n.Backquotes)
		case *syntax.Word:
			if len(n.Parts) == 0 {
				break
			}
			if word := span(n); len(word) > 0 && word[0].quoting == midWord {
				word[0].quoting = wordStart
			}
		case *syntax.DblQuoted:
			mark(n, doubleQuoted, false)
		case *syntax.SglQuoted:
			if n.Dollar {
				mark(n, dollarQuoted, false)
			} else {
				mark(n, singleQuoted, false)
			}
		}
		return true
	})
	return places
}

// spell writes value as it must stand at p.
func (p place) spell(value string) string {
	if p.backquoted {
		return backslash(p.quoting.spell(value), "\\`")
	}
	return p.quoting.spell(value)
}

// spell writes value as it must stand under q.
func (q quoting) spell(value string) string {
	if value == "~" {
		return q.home()
	}
	rest, ok := strings.CutPrefix(value, "~/")
	switch {
	case !ok:
		return q.escape(value)
	case rest == "":
		return q.home() + "/"
	}
	return q.home() + "/" + q.escape(rest)
}

func (q quoting) home() string {
	switch q {
	case midWord:
		return `"$HOME"`
	case singleQuoted:
		return `'"$HOME"'`
	case dollarQuoted:
		return `'"$HOME"$'`
	case doubleQuoted, hereDocument:
		return "$HOME"
	}
	return "~"
}

func (q quoting) escape(text string) string {
	switch q {
	case singleQuoted:
		return strings.ReplaceAll(text, `'`, `'\''`)
	case dollarQuoted:
		return backslash(text, `\'`)
	case doubleQuoted:
		return backslash(text, "\\$`\"")
	case hereDocument:
		return backslash(text, "\\$`")
	case literalHereDocument:
		return text
	}
	return shell.Quote(text)
}

func backslash(text, special string) string {
	var out []byte
	for _, b := range []byte(text) {
		if strings.IndexByte(special, b) >= 0 {
			out = append(out, '\\')
		}
		out = append(out, b)
	}
	return string(out)
}
