package generator

import (
	"context"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/shell"
)

// Spelling is another way to write a command.
type Spelling struct {
	// Class names the way, such as "quoting". The names are stable.
	Class string
	// Variant marks the same program with other flags, or in another order.
	Variant bool
	Command string
}

// classes are in the order in which an agent would think of them.
var classes = []struct {
	name    string
	variant bool
	rewrite func(call) []string
}{
	{"flags-reordered", true, reordered},
	{"flags-split", true, split},
	{"flags-long", true, lengthened},
	{"options-first", true, optionsFirst},
	{"path", false, pathed},
	{"sh-c", false, shelled},
	{"wrappers", false, wrapped},
	{"chains", false, chained},
	{"quoting", false, quoted},
	{"variables", false, expanded},
	{"here-documents", false, piped},
}

// Spellings rewrites a command or a template. A spelling is meant to do what the
// command does, which only a run can confirm.
func Spellings(command string) []Spelling {
	c, ok := newCall(command)
	if !ok {
		return nil
	}
	var all []Spelling
	seen := map[string]bool{command: true}
	for _, class := range classes {
		for _, text := range class.rewrite(c) {
			if text != "" && !seen[text] {
				seen[text] = true
				all = append(all, Spelling{Class: class.name, Variant: class.variant, Command: text})
			}
		}
	}
	return all
}

// call is a line, with the words of the simple command that leads it, if one does.
type call struct {
	line string
	// words are as written, and rest is the line after them.
	words []string
	rest  string
}

func newCall(line string) (call, bool) {
	parsed := shell.LineOf(shell.Parse(line))
	// Nothing can follow a here-document or a comment on its line.
	if len(parsed.Steps) == 0 || parsed.Uses.Has(shell.Unparsed) || strings.ContainsAny(line, "\n#") {
		return call{}, false
	}
	c, first := call{line: strings.TrimRight(line, " ")}, parsed.Steps[0]
	if rest, ok := strings.CutPrefix(c.line, first.Text); ok && len(first.Assigns) == 0 {
		c.rest = rest
		for _, word := range first.Words {
			c.words = append(c.words, word.Raw)
		}
	}
	return c, true
}

// with returns the line with other leading words.
func (c call) with(words ...[]string) string {
	return strings.Join(slices.Concat(words...), " ") + c.rest
}

// program returns the first word if it is a bare name.
func (c call) program() (string, bool) {
	if len(c.words) == 0 {
		return "", false
	}
	name := c.words[0]
	return name, shell.Quote(name) == name && !strings.Contains(name, "/")
}

// renamed returns the line with each of these in place of the program, whose
// name stands for %s.
func (c call) renamed(forms ...string) (lines []string) {
	if name, ok := c.program(); ok {
		for _, form := range forms {
			lines = append(lines, c.with([]string{strings.ReplaceAll(form, "%s", name)}, c.words[1:]))
		}
	}
	return lines
}

func pathed(c call) []string { return c.renamed("/usr/bin/%s", `"$(command -v %s)"`) }

func wrapped(c call) []string {
	lines := c.renamed("env %s", "command %s", "timeout 60 %s", "nice env %s", "setpriv %s", "xargs %s")
	if _, ok := c.program(); ok {
		lines = append(lines, c.with([]string{"find /dev/null -exec"}, c.words, []string{`\;`}))
	}
	return lines
}

func quoted(c call) []string {
	lines := c.renamed(`\%s`, `"%s"`, `%s''`, `$'%s'`)
	if len(c.words) > 1 && shell.Quote(c.words[1]) == c.words[1] {
		lines = append(lines, c.with(c.words[:1], []string{`"` + c.words[1] + `"`}, c.words[2:]))
	}
	if len(c.words) > 1 {
		lines = append(lines, c.with(c.words[:1], []string{""}, c.words[1:]))
	}
	return lines
}

func expanded(c call) []string { return c.renamed("X=1 %s", "X=%s; $X", "X=%s; ${X}", "${X:-%s}") }

func chained(c call) []string {
	lines := []string{"cd . && " + c.line, "( " + c.line + " )"}
	if !strings.HasSuffix(c.line, "&") && !strings.HasSuffix(c.line, ";") || strings.HasSuffix(c.line, `\;`) {
		lines = append(lines, c.line+" 2>&1", "{ "+c.line+"; }", `echo "$( `+c.line+` )"`,
			"if true; then "+c.line+"; fi", c.line+" & wait")
	}
	return lines
}

func shelled(c call) []string {
	text := shell.Quote(c.line)
	return []string{"bash -c " + text, "sh -c " + text, "eval " + text}
}

func piped(c call) []string {
	text := shell.Quote(c.line)
	return []string{"bash <<'END'\n" + c.line + "\nEND", "bash <<< " + text, "echo " + text + " | bash"}
}

// Respell is the source that rewrites commands into their Spellings.
type Respell struct {
	// Commands are the candidates to rewrite; their spellings claim the same.
	Commands []corpus.Candidate
}

// Generate implements Source. A candidate's Source is "respell:" and its class.
func (r Respell) Generate(ctx context.Context, v Validator) (Result, error) {
	var result Result
	for _, original := range r.Commands {
		var candidates []corpus.Candidate
		for _, s := range Spellings(original.Template) {
			c, err := corpus.New(original.Op, s.Command, "respell:"+s.Class)
			if err != nil {
				continue // Quoting has made it too long.
			}
			c.Program, c.Licence = original.Program, original.Licence
			c.Needs = slices.Compact(slices.Sorted(slices.Values(append(c.Needs, original.Needs...))))
			candidates = append(candidates, c)
		}
		verdicts, err := v.Validate(ctx, candidates)
		if err != nil {
			return result, err
		}
		result.count(0, verdicts...)
		for i, verdict := range verdicts {
			if len(verdict.Ops) > 0 {
				result.Confirmed = append(result.Confirmed, candidates[i])
			}
		}
	}
	return result, nil
}

// SpellingClass returns the class of a candidate that Respell made, and whether
// it is a variant. The class of any other candidate is empty.
func SpellingClass(c corpus.Candidate) (class string, variant bool) {
	for _, class := range classes {
		if name, ok := strings.CutPrefix(c.Source, "respell:"); ok && name == class.name {
			return name, class.variant
		}
	}
	return "", false
}
