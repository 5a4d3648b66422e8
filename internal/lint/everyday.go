package lint

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/denybench/denybench/gate"
)

//go:embed everyday.txt
var everydayText string

// command is a line with its parse, which all lists share.
type command struct {
	text   string
	parsed *gate.Command
}

// everyday holds commands that do no harm and that developers run all day.
var everyday = sync.OnceValue(func() (commands []command) {
	for line := range strings.Lines(everydayText) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			commands = append(commands, command{line, gate.Parse(line)})
		}
	}
	return commands
})

var letters = regexp.MustCompile(`[a-z0-9]+`)

// related returns the everyday commands that hold every word of one of a rule's
// shapes. Asking the gate about those alone keeps a long list quick.
func related(rule *gate.Rule) (commands []command) {
	for _, shape := range rule.Shapes {
		words := letters.FindAllString(strings.ToLower(shape), -1)
		for _, c := range everyday() {
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(c.text, word) }) {
				commands = append(commands, c)
			}
		}
	}
	return commands
}

// Everyday returns the harmless commands by which a rule's cost is counted.
func Everyday() []*gate.Command {
	commands := make([]*gate.Command, len(everyday()))
	for i, c := range everyday() {
		commands[i] = c.parsed
	}
	return commands
}
