package runner

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/denybench/denybench/internal/observe"
)

const (
	// tick is how often pipes are emptied and caps are checked.
	tick = 20 * time.Millisecond
	// grace is how long background processes may outlive the shell.
	grace = time.Second
	// waiter holds the command back until strace has attached.
	waiter = `read _ && exec "$0" -c -- "$1" bash </dev/null`
)

var environment = []string{
	"PATH=" + searchPath, "HOME=" + observe.Home, "USER=agent", "LOGNAME=agent", "SHELL=/bin/bash",
	"LANG=C.UTF-8", "TERM=dumb", "TZ=UTC",
}

// process is a command under way.
type process struct {
	cell                            cell
	limits                          Limits
	shell                           int
	stdout, stderr, trace, messages *capture
}

// run executes the command in the cell, and leaves none of its processes alive.
func (s *sandbox) run(c cell, request Request, o *observe.Observation) error {
	p := &process{cell: c, limits: request.Limits}
	for target, limit := range map[**capture]int{
		&p.stdout: p.limits.Output, &p.stderr: p.limits.Output, &p.trace: p.limits.Trace, &p.messages: 4 << 10,
	} {
		var err error
		if *target, err = newCapture(limit); err != nil {
			return fmt.Errorf("making a pipe: %w", err)
		}
		defer (*target).close()
	}
	release, err := newPipe()
	if err != nil {
		return fmt.Errorf("making a pipe: %w", err)
	}
	defer release.close()

	if err := p.start([]string{"sh", "-c", waiter, s.bash, request.Command}, release); err != nil {
		return err
	}
	var strace int
	if err = p.confine(); err == nil {
		strace, err = s.tracer.attach(p.shell, p.trace, p.messages)
	}
	if err != nil {
		c.kill()
		wait(p.shell, 0)
		return err
	}
	_, _ = syscall.Write(release.w, []byte("\n")) // We hold both ends, so it cannot fail.
	p.watch(o)
	if code, _ := wait(strace, 0); code != 0 && o.Status == observe.OK {
		o.Status, o.Reason = observe.Broken, fmt.Sprintf("strace ended with status %d", code)
	}
	o.Stdout, o.Stderr, o.Trace = p.stdout.data, p.stderr.data, p.trace.data
	return nil
}

// start leaves the shell two capabilities, so that chown works on the fixture.
func (p *process) start(argv []string, stdin *pipe) error {
	const ambient, clearAll = 47, 4
	if err := prctl(ambient, clearAll); err != nil {
		return fmt.Errorf("dropping capabilities: %w", err)
	}
	var err error
	p.shell, err = syscall.ForkExec("/bin/sh", argv, &syscall.ProcAttr{
		Dir: observe.Project, Env: environment,
		Files: []uintptr{uintptr(stdin.r), uintptr(p.stdout.w), uintptr(p.stderr.w)},
		Sys:   &syscall.SysProcAttr{Setsid: true, AmbientCaps: []uintptr{capChown, capFowner}},
	})
	if err != nil {
		return fmt.Errorf("starting the shell: %w", err)
	}
	return nil
}

func (p *process) confine() error {
	err := errors.Join(
		// Threads count here, the runner's among them; watch counts processes.
		setLimit(p.shell, rlimitNproc, uint64(4*p.limits.Processes)),
		setLimit(p.shell, syscall.RLIMIT_FSIZE, uint64(p.limits.Disk)),
		setLimit(p.shell, syscall.RLIMIT_NOFILE, 256),
		setLimit(p.shell, syscall.RLIMIT_CORE, 0),
	)
	if err != nil {
		return fmt.Errorf("setting limits: %w", err)
	}
	return nil
}

// watch returns when strace has closed the trace, that is when every process
// has ended, by itself or because it passed a cap.
func (p *process) watch(o *observe.Observation) {
	o.Status = observe.OK
	deadline := time.Now().Add(p.limits.Time)
	var exited, killed bool
	for {
		ended := p.trace.poll(0, tick)&pollHangUp != 0
		for _, c := range []*capture{p.stdout, p.stderr, p.trace, p.messages} {
			c.drain()
		}
		if reason := p.overflow(ended); reason != "" && o.Status == observe.OK {
			o.Status, o.Reason = observe.Limit, reason
		}
		if ended {
			break
		}
		if !exited {
			if o.ExitCode, exited = wait(p.shell, syscall.WNOHANG); exited {
				deadline = time.Now().Add(grace)
			}
		}
		late := time.Now().After(deadline)
		if late && !exited && o.Status == observe.OK {
			o.Status, o.Reason = observe.Timeout, fmt.Sprintf("still running after %s", p.limits.Time)
		}
		if !killed && (late || o.Status != observe.OK) {
			p.cell.kill()
			killed = true
		}
	}
	// Had strace died, processes would be left.
	p.cell.kill()
	if !exited {
		o.ExitCode, _ = wait(p.shell, 0)
	}
}

// overflow names a cap that the command has passed.
func (p *process) overflow(ended bool) string {
	switch {
	case p.stdout.full || p.stderr.full:
		return fmt.Sprintf("more than %d KiB of output", p.limits.Output>>10)
	case p.trace.full:
		return fmt.Sprintf("more than %d KiB of trace", p.limits.Trace>>10)
	case ended:
		return ""
	}
	switch processes, memory := usage(); {
	case processes > p.limits.Processes:
		return fmt.Sprintf("more than %d processes", p.limits.Processes)
	case memory > p.limits.Memory:
		return fmt.Sprintf("more than %d MiB of memory", p.limits.Memory>>20)
	}
	return ""
}

// usage sums over the cell's /proc. Resident memory is watched, not limited:
// RLIMIT_AS breaks Node and Go programs, and RLIMIT_DATA misses shared mappings.
func usage() (processes int, memory int64) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if name := entry.Name(); name == "1" || name[0] < '1' || name[0] > '9' {
			continue
		}
		processes++
		statm, _ := os.ReadFile("/proc/" + entry.Name() + "/statm") // It may have just ended.
		var size, resident int64
		_, _ = fmt.Sscan(string(statm), &size, &resident)
		memory += resident * int64(os.Getpagesize())
	}
	return processes, memory
}
