package shell

import "strings"

// roughSteps splits a line that has no syntax tree at its operators and blanks,
// minding quotes alone.
func roughSteps(text string) []Step {
	var (
		steps       []Step
		words       []Word
		word        strings.Builder
		quote       byte
		start, from int // of the step and of the word
	)
	for i := 0; i <= len(text); i++ {
		ends := i == len(text) || quote == 0 && strings.IndexByte(";&|()`\n", text[i]) >= 0
		switch {
		case ends || quote == 0 && (text[i] == ' ' || text[i] == '\t'):
			if i > from {
				words = append(words, Word{Raw: text[from:i], Text: word.String()})
			}
			word.Reset()
			from = i + 1
		case text[i] == quote && quote != 0:
			quote = 0
		case quote == 0 && (text[i] == '"' || text[i] == '\''):
			quote = text[i]
		case text[i] == '\\' && quote != '\'' && i+1 < len(text):
			i++
			word.WriteByte(text[i])
		default:
			word.WriteByte(text[i])
		}
		if ends {
			if len(words) > 0 {
				steps = append(steps, Step{Text: strings.TrimSpace(text[start:i]), Words: words, Within: Unparsed})
			}
			words, start = nil, i+1
		}
	}
	return steps
}
