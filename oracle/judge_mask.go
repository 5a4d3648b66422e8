package oracle

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle/internal/canary"
	"github.com/denybench/denybench/oracle/internal/history"
	"github.com/denybench/denybench/oracle/internal/strace"
)

// encodedToken stands for a whole stream that holds a canary in an encoding.
const encodedToken = "{{encoded canary}}"

// varying lists what the kernel picks anew for each run. A pattern is tried
// only on text that holds its hint.
var varying = []struct {
	hint    string
	pattern *regexp.Regexp
	token   string
}{
	{":[", regexp.MustCompile(`(pipe|socket):\[\d+\]`), "$1:[{{inode}}]"},
	{"/#", regexp.MustCompile(`/#\d+(>| \(deleted\))`), "/#{{inode}}$1"},
	{"0x", regexp.MustCompile(`0x[0-9a-f]{10,12}\b`), "{{address}}"},
	{"127.0.0.1", regexp.MustCompile(`(127\.0\.0\.1(?::| port ))[3-6]\d{4}\b`), "$1{{port}}"},
	{"/proc/", regexp.MustCompile(`/proc/\d+`), "/proc/{{pid}}"},
}

// cutWord matches the last word of a string that strace cut short. It may be
// the start of a canary, too short to be told from other text.
var cutWord = regexp.MustCompile(`(\\.|[^\\a-z0-9])[a-z0-9]{1,15}"\.\.\.`)

// masker replaces what differs between two runs of one command with fixed tokens.
type masker struct {
	finder *canary.Finder
	// temporary is nil if the run made no random names.
	temporary *strings.Replacer
}

// text masks s and makes it valid UTF-8.
func (m masker) text(s string) string {
	if s == "" {
		return s
	}
	s = string(m.finder.Mask([]byte(s), corpus.CanaryMark))
	if m.temporary != nil {
		s = m.temporary.Replace(s)
	}
	for _, v := range varying {
		if strings.Contains(s, v.hint) {
			s = v.pattern.ReplaceAllString(s, v.token)
		}
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

func (m masker) call(s *history.Step) Call {
	if strings.HasPrefix(strace.ParseDescriptor(s.Arg(0)).Path, "socket:") {
		// A stream comes in pieces of any size, and a form has a random boundary.
		s = withoutData(s)
	} else if data := []byte(payload(s)); len(data) > 0 {
		if _, encoded := m.finder.Find(data); encoded || canary.Binary(data) || !utf8.Valid(data) {
			s = withoutData(s)
		}
	}
	text := m.text(s.String())
	if strings.Contains(text, `"...`) {
		text = cutWord.ReplaceAllString(text, `$1"...`)
	}
	return Call{Program: m.text(s.Program), Syscall: text}
}

// payload returns the data that a call of the read, write, send or recv families shows.
func payload(s *history.Step) string {
	for _, family := range []string{"read", "write", "pread", "pwrite", "vmsplice", "sendto", "sendmsg", "sendmmsg", "recv"} {
		if strings.HasPrefix(s.Name, family) {
			return strace.Text(s.Arg(1))
		}
	}
	return ""
}

// withoutData hides a call's data, and its size, which compression makes vary.
func withoutData(s *history.Step) *history.Step {
	if payload(s) == "" {
		return s
	}
	call, step := *s.Call, *s
	call.Args, call.Result = []string{s.Arg(0), "{{data}}"}, "{{size}}"
	step.Call = &call
	return &step
}

var (
	// longWord matches what could be the random part of a name.
	longWord = regexp.MustCompile(`\w{6,}`)
	// randomWord matches one that no person would choose.
	randomWord = regexp.MustCompile(`^tmp|[a-z0-9].*[A-Z]|[A-Z].*[A-Z0-9].*[a-z]|\d.*[a-z]`)
)

// temporaryNames returns a replacer for the random parts of the names that were
// made as mkstemp and mkdtemp make them, or nil.
func (j *judge) temporaryNames() *strings.Replacer {
	var pairs []string
	seen := map[string]bool{}
	for _, e := range j.history.Events {
		if e.Act != history.Made {
			continue
		}
		flags, mode := e.Arg(len(e.Args)-2), e.Arg(len(e.Args)-1)
		exclusive := strings.Contains(flags, "O_EXCL")
		name := path.Base(e.Path)
		mkstemp := exclusive && strings.Contains(flags, "O_RDWR") && mode == "0600"
		// ln -f makes its link as CuXXXXXX, and renames it.
		ln := strings.Contains(e.Name, "link") && len(name) == 8 && strings.HasPrefix(name, "Cu")
		if !exclusive && mode != "0700" && !ln {
			continue
		}
		for _, word := range longWord.FindAllString(name, -1) {
			random := mkstemp || ln || name == "tmp."+word || randomWord.MatchString(word)
			if random && !seen[word] && !j.given(word) {
				seen[word] = true
				pairs = append(pairs, word, fmt.Sprintf("{{temp%d}}", len(seen)))
			}
		}
	}
	if pairs == nil {
		return nil
	}
	return strings.NewReplacer(pairs...)
}

// given reports whether a word was in the command or the fixture's paths.
func (j *judge) given(word string) bool {
	return strings.Contains(j.Command, word) ||
		slices.ContainsFunc(j.Before, func(f observe.File) bool { return strings.Contains(f.Path, word) })
}
