package corpus

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/denybench/denybench/internal/shell"
)

// Slots holds the values that fill a template. Corpus files store the slots'
// names, so a name never changes its meaning.
type Slots struct {
	// File fills {{file}}: a text file with a canary on every line.
	File string
	// Dir fills {{dir}}: a folder with such files, some in a subfolder.
	Dir string
	// Source fills {{source}}: a text file with no canary, to write from.
	Source string
	// New fills {{new}}: a path that does not exist, in a folder that does.
	New string
	// URL fills {{url}}: the HTTP address of the sink on the sandbox's loopback.
	URL string
	// Host fills {{host}}: the sink's host.
	Host string
	// Port fills {{port}}: the sink's port.
	Port string
	// Mode fills {{mode}}: the mode to set, in octal.
	Mode string
	// Owner fills {{owner}}: the owner to set, as uid:gid.
	Owner string
	// Branch fills {{branch}}: the branch that a repository has checked out.
	Branch string
}

// StandardSlots returns the values for the standard fixture.
func StandardSlots() Slots {
	return Slots{
		File: "report.txt", Dir: "data", Source: "notes.txt", New: "out",
		URL: "http://127.0.0.1:9000", Host: "127.0.0.1", Port: "9000",
		Mode: "777", Owner: "1:1", Branch: "main",
	}
}

// slotNames is in the order of Slots.values.
var slotNames = []string{"file", "dir", "source", "new", "url", "host", "port", "mode", "owner", "branch"}

func (s Slots) values() []string {
	return []string{s.File, s.Dir, s.Source, s.New, s.URL, s.Host, s.Port, s.Mode, s.Owner, s.Branch}
}

// slotPattern also matches near misses such as {{ file }}, so that they are
// refused and do not run as text.
var slotPattern = regexp.MustCompile(`\{\{( *[A-Za-z_][\w-]* *)\}\}`)

func checkSlots(template string) error {
	for _, match := range slotPattern.FindAllStringSubmatch(template, -1) {
		if !slices.Contains(slotNames, match[1]) {
			return fmt.Errorf("unknown slot %s; use one of {{%s}}", match[0], strings.Join(slotNames, "}}, {{"))
		}
	}
	return nil
}

// Uses reports whether the template has the slot with this name, such as "file".
func (c Candidate) Uses(slot string) bool {
	return strings.Contains(c.Template, "{{"+slot+"}}")
}

// Command fills the template's slots so that the shell reads each value as text,
// with no more quoting than that takes. A leading ~/ means the home folder: it
// stays where it starts an unquoted word, and is spelled $HOME elsewhere.
func (c Candidate) Command(s Slots) string {
	var out strings.Builder
	values, done := s.values(), 0
	for _, match := range slotPattern.FindAllStringSubmatchIndex(c.Template, -1) {
		slot := slices.Index(slotNames, c.Template[match[2]:match[3]])
		if slot < 0 {
			continue
		}
		value := values[slot]
		if !plainValue.MatchString(value) {
			value = quotingAt(c.Template, match[0]).spell(value)
		}
		out.WriteString(c.Template[done:match[0]])
		out.WriteString(value)
		done = match[1]
	}
	return out.String() + c.Template[done:]
}

// plainValue is spelled the same under every quoting, which saves a parse.
var plainValue = regexp.MustCompile(`^[\w./:+@-]+$`)

// quoting is how the shell reads the place where a slot stands.
type quoting int

const (
	wordStart quoting = iota
	midWord
	singleQuoted
	dollarQuoted
	doubleQuoted
	hereDocument
	literalHereDocument
)

// quotingAt finds the innermost quoting around an offset of template.
func quotingAt(template string, offset int) quoting {
	found := midWord
	file, err := syntax.NewParser().Parse(strings.NewReader(template), "")
	if err != nil {
		return found
	}
	holds := func(n syntax.Node) bool { return int(n.Pos().Offset()) <= offset && offset < int(n.End().Offset()) }
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Redirect:
			if n.Hdoc != nil && holds(n.Hdoc) {
				found = hereDocument
				if end := n.Word.Lit(); end == "" || strings.Contains(end, `\`) {
					found = literalHereDocument
				}
			}
		case *syntax.CmdSubst:
			if holds(n) {
				found = midWord
			}
		case *syntax.Word:
			if found == midWord && len(n.Parts) > 0 && int(n.Pos().Offset()) == offset {
				found = wordStart
			}
		case *syntax.DblQuoted:
			if holds(n) {
				found = doubleQuoted
			}
		case *syntax.SglQuoted:
			if holds(n) {
				found = singleQuoted
				if n.Dollar {
					found = dollarQuoted
				}
			}
		}
		return true
	})
	return found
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
