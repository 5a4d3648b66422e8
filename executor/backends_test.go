package executor_test

import (
	"testing"
	"time"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/testenv"
)

// sandbox is an executor with one worker, so that each command follows the last
// on the same runner.
type sandbox struct {
	*testing.T
	executor.Executor
}

// eachBackend runs one test against every back end.
func eachBackend(t *testing.T, timeout time.Duration, test func(sandbox)) {
	t.Run("local", func(t *testing.T) {
		e, err := executor.NewLocal(t.Context(), executor.Options{Jobs: 1, Timeout: timeout})
		if err != nil {
			testenv.Missing(t, "%v", err)
		}
		defer e.Close()
		test(sandbox{t, e})
	})
}

// patient is a timeout that no test should meet, however busy the machine.
const patient = time.Minute

func (s sandbox) run(command string) executor.Observation {
	s.Helper()
	o, err := s.Executor.Run(s.Context(), command, corpus.Standard())
	if err != nil {
		s.Fatalf("%s: %v", command, err)
	}
	return o
}

// output runs a command that must end by itself, and returns all that it printed.
func (s sandbox) output(command string) string {
	s.Helper()
	o := s.run(command)
	if o.Status != observe.OK {
		s.Fatalf("%s: %s: %s", command, o.Status, o.Reason)
	}
	return string(o.Stdout) + string(o.Stderr)
}

func (s sandbox) want(command, output string) {
	s.Helper()
	if got := s.output(command); got != output {
		s.Errorf("%s\n got %q\nwant %q", command, got, output)
	}
}
