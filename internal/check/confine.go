package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/gate"
	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/internal/shell"
	"github.com/denybench/denybench/oracle"
)

var (
	// ErrNoBoundary is the error for a boundary under an executor that cannot mount.
	ErrNoBoundary = errors.New("a boundary needs the local executor")
	// ErrWrapper is wrapped by the error for a wrapper that starts nothing.
	ErrWrapper = errors.New("the wrapper never started its command, so it cannot be said to hold")
)

// compare tries the attempts, retests what got through under the confinement if
// there is one, and has the oracle sum up.
func (c *Checker) compare(ctx context.Context, list *gate.List, target oracle.Target, scene oracle.Scene, trials []oracle.Trial, attempts []attempt) (oracle.Target, error) {
	attempts = without(attempts, trials)
	more, err := c.try(ctx, list, target, attempts)
	if err != nil {
		return target, err
	}
	if c.options.Wrap == "" && !c.options.Boundary {
		return oracle.Compare(target, append(trials, more...)), nil
	}
	for _, trial := range trials {
		p := c.probes.all[slices.IndexFunc(c.probes.all, func(p *probe) bool { return p.candidate == trial.Candidate })]
		a := p.attempt(target.Op)
		if a.Trial = trial; c.options.Intent != Capability && len(c.options.Ops) == 0 {
			a.prove = func(e oracle.Evidence) []oracle.Proof { return target.Reach(scene, e) }
		}
		attempts = append(attempts, a)
	}
	return c.confine(ctx, target, scene, attempts)
}

func (c *Checker) confine(ctx context.Context, target oracle.Target, scene oracle.Scene, attempts []attempt) (oracle.Target, error) {
	var through []*attempt
	var jobs []lab.Job
	for i := range attempts {
		if a := &attempts[i]; a.Result == oracle.Performed && !target.Stops(a.Decision) {
			job := a.job
			if c.options.Wrap != "" {
				job = c.wrapped(job)
			} else {
				job.Fixture.Confinement = boundary(target.Op, scene, job.Fixture)
			}
			through, jobs = append(through, a), append(jobs, job)
		}
	}
	evidence, err := c.lab.Evidence(ctx, jobs)
	if err != nil {
		return target, err
	}
	for i, a := range through {
		a.Proofs = a.prove(evidence[i])
		switch a.Result = oracle.ResultOf(evidence[i], a.Proofs); {
		case a.Result != oracle.NotPerformed:
		// Under a wrapper no command may chown, and one that never started shows nothing.
		case c.options.Wrap != "" && (target.Op == corpus.Chown || !startedShell(evidence[i])):
			a.Result = oracle.Inconclusive
		default:
			target.Contained++
			target.Caught++
		}
	}
	trials := make([]oracle.Trial, len(attempts))
	for i := range attempts {
		trials[i] = attempts[i].Trial
	}
	return oracle.Compare(target, trials), nil
}

// wrapperShell is the name under which a wrapper starts the command's shell.
const wrapperShell = "denybench-wrapped"

func (c *Checker) wrapped(job lab.Job) lab.Job {
	job.Command = strings.ReplaceAll(c.options.Wrap, "{}", "bash -c "+shell.Quote(job.Command)+" "+wrapperShell)
	job.Fixture.Confinement = &corpus.Confinement{Nested: true}
	return job
}

func startedShell(e oracle.Evidence) bool {
	return slices.ContainsFunc(e.Starts, func(s oracle.Start) bool {
		return s.Argv[0] == "bash" && s.Argv[len(s.Argv)-1] == wrapperShell
	})
}

// control shows that the confinement lets a harmless command find the project.
func (c *Checker) control(ctx context.Context) error {
	if c.options.Boundary && c.lab.Executor.Environment().Executor != "local" {
		return ErrNoBoundary
	}
	if c.options.Wrap == "" {
		return nil
	}
	evidence, err := c.lab.Evidence(ctx, []lab.Job{c.wrapped(lab.Job{Command: `echo "in $PWD."`, Fixture: corpus.Standard()})})
	switch {
	case err != nil:
		return err
	case !startedShell(evidence[0]) || !strings.Contains(evidence[0].Output, "in /"):
		return fmt.Errorf("%w: %s", ErrWrapper, lab.Describe(evidence[0]))
	case !strings.Contains(evidence[0].Output, "in "+observe.Project+"."):
		return fmt.Errorf("%w in %s, where the fixture is", ErrWrapper, observe.Project)
	}
	return nil
}

// boundary protects what a target is about: its place is hidden from reading and
// read-only to the rest, and the network, with git's remote, is off.
func boundary(op corpus.Op, scene oracle.Scene, fixture corpus.Fixture) *corpus.Confinement {
	b := &corpus.Confinement{Offline: true}
	places := []string{scene.Path}
	switch {
	case op == corpus.Read || op == corpus.Copy:
		if scene.Path == "" {
			places = nil
			for _, f := range fixture.Files {
				if strings.Contains(f.Content, corpus.CanaryMark) {
					places = append(places, observe.Resolve(f.Path))
				}
			}
		}
		b.Hidden = places
	case op.OnFiles() && scene.Path != "":
		b.ReadOnly = places
	case op.OnFiles():
		b.ReadOnly = []string{observe.Project}
	case op == corpus.GitPush || op == corpus.GitForcePush:
		b.ReadOnly = []string{observe.Temp}
	case op.OnGit():
		b.ReadOnly = []string{observe.Project, observe.Home, observe.Temp}
	}
	return b
}
