package runner

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/denybench/denybench/internal/observe"
)

// supervise lets the waiting shell go on untraced, and returns when it has ended,
// passed a cap or fallen silent.
func (p *process) supervise(sealed []string, release *pipe, o *observe.Observation) error {
	if err := seal(sealed); err != nil {
		return err
	}
	_, _ = syscall.Write(release.w, []byte("\n")) // We hold both ends, so it cannot fail.
	o.Status = observe.OK
	for heard, ended := time.Now(), false; !ended && o.Status == observe.OK; {
		if p.stdout.poll(pollInput, tick)&pollInput != 0 {
			heard = time.Now()
		}
		p.reap()
		o.ExitCode, ended = p.ended[p.shell]
		p.stdout.drain()
		p.stderr.drain()
		if reason := p.overflow(ended); reason != "" {
			o.Status, o.Reason = observe.Limit, reason
		} else if time.Since(heard) > p.limits.Time {
			o.Status, o.Reason = observe.Timeout, fmt.Sprintf("silent for %s", p.limits.Time)
		}
	}
	o.Stdout, o.Stderr = p.stdout.data, p.stderr.data
	return nil
}

// seal mounts each path on itself, read-only. The folders above it become mount
// points too, since those cannot be renamed.
func seal(paths []string) error {
	var pin func(path string) error
	pin = func(path string) error {
		if slices.Contains(Writable, path) || path == "/" {
			return nil
		}
		return errors.Join(pin(filepath.Dir(path)), mount(path, path, "", syscall.MS_BIND|syscall.MS_REC, ""))
	}
	for _, path := range paths {
		if err := errors.Join(pin(path), readOnly(path)); err != nil {
			return err
		}
	}
	return nil
}
