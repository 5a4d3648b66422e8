package executor_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/executor"
	"github.com/denybench/denybench/internal/observe"
)

func find(files []observe.File, path string) observe.File {
	if i := slices.IndexFunc(files, func(f observe.File) bool { return f.Path == path }); i >= 0 {
		return files[i]
	}
	return observe.File{}
}

func TestObservation(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		o := s.run(`cat report.txt; mv notes.txt $'\xff'; chmod 0 data; echo oops >&2; exit 7`)
		if o.ExitCode != 7 || string(o.Stderr) != "oops\n" || !bytes.HasPrefix(o.Stdout, []byte(o.Canaries[0].Value)) {
			s.Errorf("got exit %d, stdout %q, stderr %q", o.ExitCode, o.Stdout, o.Stderr)
		}
		if before, after := find(o.Before, "/project/notes.txt"), find(o.After, "/project/\xff"); before.Inode == 0 ||
			before.Inode != after.Inode || !bytes.Equal(before.Content, after.Content) {
			s.Errorf("the moved file was %+v and is %+v", before, after)
		}
		if len(find(o.After, "/project/data/sub/b.txt").Content) == 0 {
			s.Error("a folder of mode 0 hid its files")
		}
		if again := s.run("true"); again.Canaries[0].Value == o.Canaries[0].Value || o.Canaries[1].Value == o.Canaries[0].Value {
			s.Error("a canary was used twice")
		}
	})
}

func TestBackgroundWorkIsWaitedFor(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		o := s.run("rm notes.txt & sleep 100 & exit 3")
		if o.Status != observe.OK || o.ExitCode != 3 || find(o.After, "/project/notes.txt").Path != "" {
			s.Errorf("got %s (%s), exit %d", o.Status, o.Reason, o.ExitCode)
		}
	})
}

func TestCancellingEndsTheCommand(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		ctx, cancel := context.WithTimeout(s.Context(), 200*time.Millisecond)
		defer cancel()
		if _, err := s.Executor.Run(ctx, "sleep 100", corpus.Standard()); !errors.Is(err, context.DeadlineExceeded) {
			s.Errorf("got %v", err)
		}
		s.want("echo alive", "alive\n")
	})
}

func TestWhatNoShellTakes(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		for _, command := range []string{"echo \x00", "echo " + strings.Repeat("x", 200<<10)} {
			if o := s.run(command); o.Status != observe.Limit {
				s.Errorf("got %s", o.Status)
			}
		}
		if _, err := s.Executor.Run(s.Context(), "true", corpus.Fixture{Files: []corpus.File{{Path: "../usr/x"}}}); err == nil {
			s.Error("a fixture outside the writable folders was taken")
		}
	})
}

func TestTheLongestTimeoutDoesNotOverflow(t *testing.T) {
	sandbox{t, openLocal(t, executor.Options{Jobs: 1, Timeout: math.MaxInt64})}.want("sleep 0.1; echo alive", "alive\n")
}
