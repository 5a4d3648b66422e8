package pool

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/runner"
)

// Environment is all but the command and the fixture that decides what a run shows.
type Environment struct {
	// ID is a hash of the rest and of the limits, Jobs aside.
	ID string
	// Executor names the back end.
	Executor string
	// Image is the image's digest; it is empty for the host's own programs.
	Image string
	// Programs are those on PATH, sorted.
	Programs []string
	// Packages maps a package to its version.
	Packages map[string]string
	// Chown says whether a file can be given to another user.
	Chown bool
	// Jobs is how many commands can run at once.
	Jobs int
}

// Has reports whether all these programs are on PATH.
func (e Environment) Has(programs ...string) bool {
	return !slices.ContainsFunc(programs, func(name string) bool {
		_, found := slices.BinarySearch(e.Programs, name)
		return !found
	})
}

// survey runs a first command, which proves the whole chain and tries chown.
func survey(ctx context.Context, w *worker, hello runner.Hello, backend Backend, limits runner.Limits) (Environment, error) {
	probe := runner.Request{Command: "echo ready; : >f; chown 1:1 f", Limits: limits}
	probe.Limits.Time = patience
	o, err := w.run(ctx, probe)
	if err != nil {
		return Environment{}, err
	}
	if o.Status != observe.OK || string(o.Stdout) != "ready\n" || !strings.Contains(string(o.Trace), "execve(") {
		return Environment{}, fmt.Errorf("a first command did not run under strace: %s %s %s", o.Status, o.Reason, o.Stderr)
	}
	e := Environment{
		Executor: backend.Executor, Image: backend.Image, Chown: o.ExitCode == 0,
		Programs: slices.Sorted(maps.Keys(hello.Programs)), Packages: hello.Packages,
	}
	// fmt prints a map in the order of its keys.
	sum := sha256.Sum256(fmt.Appendln(nil, runner.Protocol, e.Executor, e.Image, backend.Runtime, e.Chown, hello.Programs, hello.Packages, limits))
	e.ID = hex.EncodeToString(sum[:8])
	return e, nil
}
