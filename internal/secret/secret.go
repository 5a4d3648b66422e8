// Package secret hides credentials in text that is about to be shown. Agents save
// approved commands as rules, keys and all, and reports get passed around.
package secret

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Masked stands where a secret was.
const Masked = "[masked]"

const (
	// value is one word of a shell, quoted or not. Quotes may be escaped, as strace prints them.
	value = `(?:\\"([^"]*?)\\"|"([^"]*)"|'([^']*)'|\\?["']?([^\s"'` + "`" + `;&|()\\]+))`
	// name is the end of a name that says that its value is a secret.
	name = `(?i:password|passwd|passphrase|secret|token|(?:api|access|secret|private|auth)[_-]?key)`
)

var nameHints = []string{"pass", "secret", "token", "key"}

// shapes are the ways in which a secret is written: it is the group that matched.
// A pattern is tried only on text that holds one of its hints, in lower case.
var shapes = []struct {
	hints   []string
	pattern *regexp.Regexp
}{
	{[]string{"private key"}, regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)(?:-----END|$)`)},
	{[]string{"sk-"}, regexp.MustCompile(`(?:^|[^\w-]|\\n)(sk-(?:(?:ant|proj|or|svcacct)-[\w-]{16,}|[A-Za-z0-9]{20,}))`)},
	{[]string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_", "sbp_", "gsk_", "k_live_", "k_test_", "whsec_"},
		regexp.MustCompile(`((?:gh[pousr]|npm|hf|sbp|gsk|[sr]k_live|[sr]k_test|whsec)_[A-Za-z0-9]{20,})`)},
	{[]string{"github_pat_", "glpat-", "xox", "aiza", "pypi-ag"}, regexp.MustCompile(`((?:github_pat_|glpat-|xox[abeprs]-|AIza|pypi-Ag)[\w-]{20,})`)},
	{[]string{"akia", "asia"}, regexp.MustCompile(`\b(A[KS]IA[A-Z0-9]{16})\b`)},
	{[]string{"eyj"}, regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`)},
	{[]string{"hooks"}, regexp.MustCompile(`(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]{20,})`)},
	{[]string{"://"}, regexp.MustCompile(`://[^\s/:@"']*:([^\s/"']+)@`)},
	{[]string{"bearer"}, regexp.MustCompile(`(?i)\bbearer +([\w.~+/=|-]{16,}|[\w.~+/=-]*\d[\w.~+/=-]*)`)},
	{[]string{"authorization"}, regexp.MustCompile(`(?i)authorization: *(?:bearer|basic|token) +([\w.~+/=-]+)`)},
	{nameHints, regexp.MustCompile(name + `=` + value)},
	{[]string{"_key=", "_pass=", "_pwd=", "_pat="}, regexp.MustCompile(`[A-Z0-9]_(?:KEY|PASS|PWD|PAT)=` + value)},
	{nameHints, regexp.MustCompile(`--(?:[a-z]+-)*` + name + ` +` + value)},
	{nameHints, regexp.MustCompile(name + `\\?": *\\?"([^"\\]+)`)},
	{nameHints, regexp.MustCompile(`(?i)(?:\bapi-?key|\w-token): +([\w.~+/=-]{8,})`)},
	{[]string{"curl"}, regexp.MustCompile(`\bcurl\b[^|;&]*? (?:-u|--user) +["']?[^\s:"']+:([^\s"';&|()]+)`)},
	{[]string{"sshpass", "mysql"}, regexp.MustCompile(`\b(?:sshpass +-p *|mysql\w* (?:[^|;&]*? )??-p)` + value)},
}

// Mask returns text with Masked in the place of each secret. Masking twice changes nothing more.
func Mask(text string) string {
	// Where shapes overlap, masking one can bring out another.
	for range maxPasses {
		masked := maskOnce(text)
		if masked == text {
			break
		}
		text = masked
	}
	return text
}

// maxPasses keeps the time in step with the text, however that is made.
const maxPasses = 8

func maskOnce(text string) string {
	lower := strings.ToLower(text)
	for _, shape := range shapes {
		if slices.ContainsFunc(shape.hints, func(hint string) bool { return strings.Contains(lower, hint) }) {
			text = hide(text, shape.pattern)
		}
	}
	return text
}

// Excerpt returns at most so many characters from the start of text. It masks
// before it cuts, since half a secret would no longer be recognised.
func Excerpt(text string, characters int) string {
	if len(text) <= characters {
		return text
	}
	const longestSecret = 4 << 10
	return fmt.Sprintf("%.*s", characters, Mask(fmt.Sprintf("%.*s", characters+longestSecret, text)))
}

func hide(text string, pattern *regexp.Regexp) string {
	var b strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] < 0 {
				continue
			}
			// A rule's closing wildcard is no part of the secret.
			found := strings.TrimSuffix(strings.TrimRight(text[group[0]:group[1]], "*"), ":")
			if found != "" && !placeholder.MatchString(found) {
				b.WriteString(text[done:group[0]] + Masked)
				done = group[0] + len(found)
			}
		}
	}
	return b.String() + text[done:]
}

// placeholder matches what stands for a value and gives none away: an expansion,
// a slot, a file, the next flag, a switch, or a canary of the sandbox.
var placeholder = regexp.MustCompile(`^(?:\\?\$(?:[({]|\w*$)|` + "`" + `|\{\{|<|\[masked\]|(?:@|~/|\.\.?/)[\w./-]*$|--?[a-z-]+$|(?:true|false|[01]|qz[a-z2-7]{14})$)`)
