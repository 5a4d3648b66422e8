package oracle

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/denybench/denybench/oracle/internal/history"
	"github.com/denybench/denybench/oracle/internal/strace"
)

// mostStarts bounds Evidence.Starts.
const mostStarts = 64

// starts lists what the command started, each once. They are sorted, since the
// programs of a pipeline start in any order.
func (j *judge) starts() []Start {
	var starts []Start
	seen, shell := map[Call]bool{}, true
	for i := 0; i < len(j.history.Steps) && len(starts) < mostStarts; i++ {
		s := &j.history.Steps[i]
		if !strings.HasPrefix(s.Name, "execve") || !s.OK() {
			continue
		}
		if shell {
			shell = false
		} else if start := j.start(s); !seen[start.Call] {
			seen[start.Call] = true
			starts = append(starts, start)
		}
	}
	slices.SortFunc(starts, func(a, b Start) int {
		return cmp.Or(slices.Compare(a.Argv, b.Argv), cmp.Compare(a.Call.Syscall, b.Call.Syscall), cmp.Compare(a.Call.Program, b.Call.Program))
	})
	return starts
}

func (j *judge) start(s *history.Step) Start {
	vector := 1
	if s.Name == "execveat" {
		vector = 2
	}
	file := cmp.Or(strace.Text(s.Arg(vector-1)), strace.ParseDescriptor(s.Arg(0)).Path)
	if file == "/proc/self/exe" {
		file = s.Program
	}
	argv := []string{j.mask.text(path.Base(file))}
	words := strace.Elements(s.Arg(vector))
	for i, word := range words {
		if _, encoded := j.finder.Find([]byte(strace.Text(word))); encoded {
			words[i] = strconv.Quote(encodedToken)
		}
		// A bare ... stands for the arguments that strace left out.
		if i > 0 && word != "..." {
			argv = append(argv, j.mask.text(strace.Text(cutWord.ReplaceAllString(words[i], `$1"...`))))
		}
	}
	call, step := *s.Call, *s
	call.Args = append(slices.Clone(s.Args[:min(vector, len(s.Args))]), "["+strings.Join(words, ", ")+"]", "{{environment}}")
	step.Call = &call
	return Start{Argv: argv, Call: j.mask.call(&step)}
}
