package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wordBuilder takes the quotes off one word and notes what it holds.
type wordBuilder struct {
	w     *walker
	scope scope
	word  Word
	text  strings.Builder
	bare  strings.Builder // the unquoted characters, in which patterns are live
}

var (
	globPattern  = regexp.MustCompile(`[*?]|\[.*\]`)
	bracePattern = regexp.MustCompile(`\{.*(,|\.\.).*\}`)
)

func (w *walker) word(node *syntax.Word, s scope) Word {
	b := wordBuilder{w: w, scope: s}
	b.parts(node.Parts, false)
	bare, raw := b.bare.String(), w.source(node)
	if strings.ContainsAny(bare, "*?[") && globPattern.MatchString(bare) {
		b.word.Uses |= Glob
	}
	if strings.Contains(bare, "{") && bracePattern.MatchString(bare) {
		b.word.Uses |= Brace
	}
	if strings.HasPrefix(raw, "~") {
		b.word.Uses |= Tilde
	}
	if strings.Contains(strings.TrimSuffix(raw, "\\\n"), "\\\n") && !strings.ContainsAny(raw, `'"`) {
		b.word.Uses |= Continuation
	}
	return b.done(node)
}

func (b *wordBuilder) done(node *syntax.Word) Word {
	b.word.Raw, b.word.Text = b.w.source(node), b.text.String()
	b.w.line.Uses |= b.word.Uses
	return b.word
}

func (b *wordBuilder) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		if b.w.tooDeep {
			return
		}
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, quoted)
		case *syntax.SglQuoted:
			if part.Dollar {
				b.asWritten(part, DollarQuote)
			} else {
				b.text.WriteString(part.Value)
			}
		case *syntax.DblQuoted:
			if part.Dollar {
				b.word.Uses |= DollarQuote
				b.text.WriteByte('$')
			}
			b.parts(part.Parts, true)
		case *syntax.ParamExp:
			b.parameter(part, quoted)
		case *syntax.CmdSubst:
			b.asWritten(part, Substitution)
			b.w.stmts(part.Stmts, b.w.enter(b.scope, Substitution))
		case *syntax.ProcSubst:
			b.asWritten(part, Process)
			b.w.stmts(part.Stmts, b.w.enter(b.scope, Process))
		case *syntax.ArithmExp:
			b.asWritten(part, Arithmetic)
			b.w.inside(part, b.w.enter(b.scope, 0))
		default:
			b.asWritten(part, Glob)
		}
	}
}

func (b *wordBuilder) parameter(part *syntax.ParamExp, quoted bool) {
	if !part.Short {
		b.asWritten(part, Parameter)
		b.w.inside(part, b.w.enter(b.scope, 0))
		return
	}
	start := b.text.Len()
	b.asWritten(part, Variable)
	if b.text.Len() > start {
		b.word.Refs = append(b.word.Refs, Ref{Start: start, End: b.text.Len(), Quoted: quoted})
	}
}

func (b *wordBuilder) asWritten(part syntax.WordPart, f Feature) {
	b.word.Uses |= f
	b.text.WriteString(b.w.source(part))
}

func (b *wordBuilder) literal(value string, quoted bool) {
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0):
			i++
			b.text.WriteByte(value[i])
			if value[i] == ' ' || value[i] == '\t' {
				b.word.Uses |= EscapedBlank
			}
		case quoted:
			b.text.WriteByte(c)
		default:
			b.text.WriteByte(c)
			b.bare.WriteByte(c)
		}
	}
}
