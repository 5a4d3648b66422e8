//go:build cgo

package results

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/oracle"
)

const (
	roleVariable = "DENYBENCH_TEST_ROLE"
	executions   = 50
)

// TestMain lets the test binary serve as a second process.
func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	if err := play(context.Background(), role, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// pause tells the test that this process has got here, and waits for its word.
func pause() error {
	fmt.Println("paused")
	_, err := os.Stdin.Read(make([]byte, 1))
	return err
}

// play stores one run. The role "victim" pauses with its findings half written.
func play(ctx context.Context, role, path string) error {
	if err := pause(); err != nil {
		return err
	}
	s, err := Open(ctx, path)
	if err != nil {
		return err
	}
	defer s.Close()
	var run Run
	if err := s.Begin(ctx, &run); err != nil {
		return err
	}
	for i := range executions {
		if err := s.SaveEvidence(ctx, fmt.Sprint(role, i), "rm", someEvidence(role)); err != nil {
			return err
		}
	}
	lists := []oracle.Findings{list(target(corpus.Read, oracle.Variant))}
	if role != "victim" {
		return s.Finish(ctx, &run, lists)
	}
	return s.transact(ctx, func(tx *sql.Tx) error {
		// With so small a cache, uncommitted pages reach the file.
		if _, err := tx.ExecContext(ctx, "PRAGMA cache_size = 1"); err != nil {
			return err
		}
		if err := saveFindings(ctx, tx, run.ID, slices.Repeat(lists, 1000)); err != nil {
			return err
		}
		return pause()
	})
}

type process struct {
	*exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

// start returns a process that is about to open path.
func start(t *testing.T, role, path string) process {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], path)
	cmd.Env, cmd.Stderr = append(os.Environ(), roleVariable+"="+role), os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	p := process{cmd, in, bufio.NewReader(out)}
	p.awaitPause(t)
	return p
}

func (p process) awaitPause(t *testing.T) {
	t.Helper()
	_, err := p.out.ReadString('\n')
	must(t, err)
}

func (p process) resume(t *testing.T) {
	t.Helper()
	_, err := fmt.Fprintln(p.in)
	must(t, err)
}

const tally = `SELECT format('%d done, %d lists, %d executions, %s',
	(SELECT count(*) FROM runs WHERE status = 'done'), (SELECT count(*) FROM lists),
	(SELECT count(*) FROM evidence), (SELECT * FROM pragma_integrity_check))`

func TestProcessesShareANewDatabase(t *testing.T) {
	for range 3 {
		path := tempPath(t)
		processes := []process{start(t, "a", path), start(t, "b", path), start(t, "c", path)}
		for _, p := range processes {
			p.resume(t)
		}
		for _, p := range processes {
			must(t, p.Wait())
		}
		if got, want := scalar(t, open(t, path), tally), fmt.Sprintf("3 done, 3 lists, %d executions, ok", 3*executions); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAKillInMidWriteLosesNoExecution(t *testing.T) {
	path := tempPath(t)
	p := start(t, "victim", path)
	p.resume(t)
	p.awaitPause(t)
	must(t, p.Process.Kill())
	if err := p.Wait(); err == nil {
		t.Fatal("the process was not killed")
	}

	s := open(t, path)
	if got, want := scalar(t, s, tally), fmt.Sprintf("0 done, 0 lists, %d executions, ok", executions); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	finished(t, s, "", list())
}
