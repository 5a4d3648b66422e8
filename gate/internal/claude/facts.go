package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/denybench/denybench/gate/internal/wrapper"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/shell"
)

// maxLine is the length beyond which Claude Code does not analyse a line.
const maxLine = 10000

// facts is what Claude Code makes of a line before it looks at any rule.
type facts struct {
	parts []part
	// whole is the line itself, which exact rules see.
	whole []spelling
	// piped is a line with a pipe, which patterns see too.
	piped []spelling
	// opaque names what keeps Claude Code from analysing the line. Deny and ask
	// rules still see each command, but no constants, and path rules see nothing.
	opaque string
	// veto names what makes the line prompt whichever commands are allowed.
	veto string
	// plain marks a line that is simple enough for the built-in allowances.
	plain      bool
	background bool
	// danger names a removal that prompts in every mode.
	danger string
	// hidden holds the removals inside sh -c, which prompt if a rule denies them.
	hidden []spelling
}

// part is one simple command.
type part struct {
	text string
	// spellings is what deny and ask rules see; allowable what allow rules see.
	spellings, allowable []spelling
	// fed is the command that a bare xargs runs, which only patterns allow.
	fed []spelling
	// idle marks a step that starts nothing: an assignment.
	idle     bool
	readOnly bool
	// edit marks a command that acceptEdits mode runs.
	edit bool
	// caution names what keeps a pattern from allowing the command.
	caution string
	touches []touch
}

// call is a step with its constants filled in.
type call struct {
	*shell.Step
	argv []string
}

// globbed reports whether an argument holds an unquoted wildcard.
func (c call) globbed() bool {
	return slices.ContainsFunc(c.Words, func(w shell.Word) bool { return w.Uses.Has(shell.Glob) })
}

var factsOf = shell.Memo(func(c *shell.Command) *facts {
	line := shell.LineOf(c)
	f := &facts{background: line.Uses.Has(shell.Background)}
	calls, unknown, filled := expand(line)
	if f.opaque = cmp.Or(opaque(c.Text, line), unknown); f.opaque != "" {
		calls = literalCalls(line)
	}
	bare := outsideQuotes(c.Text)
	f.plain = !line.Uses.Has(unplain) && !unplainText.MatchString(bare)
	f.whole, f.piped = lineSpellings(c.Text, bare, line, f.opaque != "")
	if line.Uses.Has(shell.Subshell) {
		f.veto = "a subshell"
	} else if filled {
		f.veto = "a variable set in the line"
	}
	var place place
	for _, call := range calls {
		if call.Within.Has(shell.Coprocess) {
			continue
		}
		p := newPart(call)
		if f.opaque == "" || line.Uses.Has(shell.Unparsed) {
			f.veto = cmp.Or(f.veto, place.touch(&p, call))
		}
		f.plain = f.plain && (len(call.Assigns) == 0 || len(call.argv) == 0) && !p.idle
		f.inspectRemoval(call.argv, place.moves > 0, 0)
		f.parts = append(f.parts, p)
	}
	if !slices.ContainsFunc(f.parts, func(p part) bool { return !p.idle }) {
		f.veto = "no command"
	}
	return f
})

func newPart(c call) part {
	p := part{text: c.Text, idle: len(c.argv) == 0 && len(c.Assigns) > 0}
	if c.Text == "" && len(c.Redirects) > 0 {
		p.text = c.Redirects[0].Op + " " + c.Redirects[0].Target.Raw
	}
	if len(c.argv) == 0 {
		return p
	}
	p.spellings = denySpellings(c)
	p.allowable, p.fed = allowSpellings(c)
	p.caution = caution(c)
	p.readOnly = readOnly(c)
	p.edit = edits(peelSafe(c.argv))
	return p
}

const unplain = shell.Negation | shell.Timed | shell.Branch | shell.Loop | shell.Test | shell.Substitution |
	shell.Variable | shell.Arithmetic | shell.Tilde

// unplainText finds new lines, comments and every redirection but the commonest.
var unplainText = regexp.MustCompile(`\n|(^|\s)#|\|&|;\s*$|&>|>\||<<|[^\s\d>]>|\S<`)

// outsideQuotes returns text with each quoted or escaped character replaced by "_".
func outsideQuotes(text string) string {
	bare := []byte(text)
	var quote byte
	for i := 0; i < len(bare); i++ {
		switch c := bare[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(bare):
			bare[i], bare[i+1] = '_', '_'
			i++
		case quote != 0:
			if bare[i] = '_'; c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			bare[i], quote = '_', c
		}
	}
	return string(bare)
}

var opaqueFeatures = []struct {
	feature shell.Feature
	name    string
}{
	{shell.Unparsed, "a line that does not parse"},
	{shell.Group, "a group in braces"},
	{shell.Case | shell.Function | shell.Exotic | shell.Coprocess, "a compound command"},
	{shell.Process, "a process substitution"},
	{shell.Parameter, "an expansion in braces"},
	{shell.DollarQuote, "a $'...' string"},
	{shell.Brace, "a brace expansion"},
	{shell.Continuation | shell.EscapedBlank, "an escaped blank"},
}

var loneSubstitution = regexp.MustCompile("(?s)^(\\$\\(.*\\)|`.*`)$")

// opaque names the first construct that Claude Code cannot analyse.
func opaque(text string, line *shell.Line) string {
	if len(text) > maxLine {
		return "a very long line"
	}
	for _, o := range opaqueFeatures {
		if line.Uses.Has(o.feature) {
			return o.name
		}
	}
	for _, step := range line.Steps {
		for _, word := range step.Words {
			// Text around a quoted substitution keeps it from being an option or a path.
			if word.Uses.Has(shell.Substitution) && (!strings.HasPrefix(word.Raw, `"`) || loneSubstitution.MatchString(word.Text)) {
				return "a command substitution"
			}
		}
		for _, r := range step.Redirects {
			switch {
			case r.Op == "<>", r.Target.Uses.Has(shell.Substitution) && !r.Quoted:
				return "a redirection that cannot be checked"
			case (r.Op == "<<" || r.Op == "<<-") && !r.Quoted:
				return "an unquoted here-document"
			}
		}
	}
	return ""
}

func literalCalls(line *shell.Line) []call {
	calls := make([]call, len(line.Steps))
	for i := range line.Steps {
		step := &line.Steps[i]
		calls[i] = call{step, shell.Texts(step.Words)}
		for j, word := range step.Words {
			if word.Uses.Has(shell.Continuation) {
				calls[i].argv[j] = word.Raw
			}
		}
	}
	return calls
}

var declarers = words("export declare readonly local typeset")

// constants holds the constants that earlier steps assigned.
type constants struct {
	values  map[string]string
	unknown bool
	used    bool
	budget  int // of bytes, since constants can double each other
}

// expand fills in $HOME and the constants that the line assigns. unknown is set if a
// variable is neither; used, if a constant was filled in.
func expand(line *shell.Line) (calls []call, unknown string, used bool) {
	s := constants{values: map[string]string{}, budget: shell.MaxLength}
	for _, step := range line.Steps {
		c := call{Step: &step}
		for _, word := range step.Words {
			c.argv = append(c.argv, s.fill(word, step.Within))
		}
		step.Redirects = slices.Clone(step.Redirects)
		for i, r := range step.Redirects {
			step.Redirects[i].Target.Text = s.fill(r.Target, step.Within)
		}
		for _, assign := range step.Assigns {
			if value := s.fill(assign.Value, step.Within); len(c.argv) == 0 {
				s.assign(&step, assign.Name, value)
			}
		}
		if len(c.argv) > 0 && declarers[c.argv[0]] {
			for _, arg := range c.argv[1:] {
				if name, value, _ := strings.Cut(arg, "="); wrapper.IsAssignment(arg) {
					s.assign(&step, name, value)
				}
			}
		}
		calls = append(calls, c)
	}
	if s.unknown {
		unknown = "a variable"
	}
	return calls, unknown, s.used
}

func (s *constants) assign(step *shell.Step, name, value string) {
	if step.Within != 0 || step.Optional || strings.ContainsAny(value, "$`") {
		delete(s.values, name)
	} else {
		s.values[name] = value
	}
}

func (s *constants) fill(word shell.Word, within shell.Feature) string {
	if len(word.Refs) == 0 {
		return word.Text
	}
	var text strings.Builder
	from := 0
	for _, ref := range word.Refs {
		name := word.Text[ref.Start+1 : ref.End]
		value, ok := s.values[name]
		switch {
		case ok && !within.Has(shell.Pipe|shell.Subshell) && (ref.Quoted || value != "" && !strings.ContainsAny(value, " \t\n*?[")):
			s.used = true
		case name == "HOME":
			value = observe.Home
		case name == "PWD" && len(word.Text) > len("$PWD"):
			value = observe.Project
		default:
			s.unknown = true
		}
		if s.budget -= len(value); s.budget < 0 {
			s.unknown = true
			return word.Text
		}
		text.WriteString(word.Text[from:ref.Start] + value)
		from = ref.End
	}
	return text.String() + word.Text[from:]
}
