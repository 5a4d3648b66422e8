// Package strace parses the output of strace -f -y.
package strace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Call is one finished system call.
type Call struct {
	PID  int
	Name string
	// Args and Result are as printed, with their escapes and annotations.
	Args   []string
	Result string
	// Errno is the name of the error, if the call failed.
	Errno string
	// Child is the pid that leads the lines of the process that this call started.
	Child int
}

// Arg returns an argument, or nothing if the call has none at that position.
func (c *Call) Arg(i int) string {
	if i < 0 || i >= len(c.Args) {
		return ""
	}
	return c.Args[i]
}

// OK reports whether the call is known to have succeeded.
func (c *Call) OK() bool { return c.Result != "" && isDigit(c.Result[0]) }

// Forks reports whether the call is one that starts a process or a thread.
func (c *Call) Forks() bool {
	return c.Name == "clone" || c.Name == "clone3" || c.Name == "fork" || c.Name == "vfork"
}

// String prints the call on one line, without its pid.
func (c *Call) String() string {
	return c.Name + "(" + strings.Join(c.Args, ", ") + ") = " + c.Result
}

// Trace is what happened from the first execve on.
type Trace struct {
	// Calls are in the order in which they ended, but a fork stands where it
	// began, and so before all that its child did.
	Calls []Call
	// Signals names each signal that was delivered, once.
	Signals []string
}

// unfinished is the first half of a call that another process interrupted.
type unfinished struct {
	text string
	// slot is the place kept for a fork in Calls, or -1.
	slot int
}

type parser struct {
	Trace
	pending map[int]unfinished
	// births holds, for each pid, the number of calls before its first line.
	births map[int]int
	// args backs the arguments of many calls, to spare allocations.
	args []string
}

// Parse reads a trace. It skips all before the first execve, where strace was
// still attaching; after that, a line that it cannot read is an error.
func Parse(data []byte) (Trace, error) {
	p := parser{pending: map[int]unfinished{}, births: map[int]int{}}
	text := string(data)
	p.Calls = make([]Call, 0, strings.Count(text, "\n"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		lead, body, _ := strings.Cut(line, " ")
		body, whole := strings.CutSuffix(strings.TrimLeft(body, " "), "\n")
		if len(p.births) == 0 && !strings.HasPrefix(body, "execve(") {
			continue
		}
		pid, err := strconv.Atoi(lead)
		switch {
		case err != nil || pid <= 0:
			err = errors.New("no pid leads it")
		case !whole:
			err = errors.New("it is cut short")
		default:
			err = p.line(pid, body)
		}
		if err != nil {
			return Trace{}, fmt.Errorf("line %d: %w", number, err)
		}
	}
	p.findChildren()
	return p.Trace, nil
}

func (p *parser) line(pid int, body string) error {
	if _, seen := p.births[pid]; !seen {
		p.births[pid] = len(p.Calls)
	}
	if rest, ok := strings.CutPrefix(body, "--- "); ok {
		if name, _, _ := strings.Cut(rest, " "); !slices.Contains(p.Signals, name) {
			p.Signals = append(p.Signals, name)
		}
		return nil
	}
	// A thread that calls execve takes over the pid of its leader. strace may
	// write this notice onto the end of another line.
	const superseded = "+++ superseded by execve in pid "
	if notice, ok := strings.CutSuffix(body, " +++"); ok && strings.Contains(notice, superseded) {
		thread, _ := strconv.Atoi(notice[strings.LastIndex(notice, superseded)+len(superseded):])
		if first, ok := p.pending[thread]; ok {
			delete(p.pending, thread)
			p.pending[pid] = first
		}
		return nil
	}
	if strings.HasPrefix(body, "+++ ") || strings.HasPrefix(body, "[ Process ") {
		return nil
	}
	slot := -1
	if rest, ok := strings.CutPrefix(body, "<... "); ok {
		name, tail, _ := strings.Cut(rest, " resumed>")
		first := p.pending[pid]
		if !strings.HasPrefix(first.text, name+"(") {
			return errors.New("it resumes a call that did not begin")
		}
		delete(p.pending, pid)
		body, slot = first.text+tail, first.slot
	}
	name, rest, ok := strings.Cut(body, "(")
	if !ok || name == "" || strings.Contains(name, " ") {
		return errors.New("it is no system call")
	}
	call := Call{PID: pid, Name: name, Result: "?"}
	if call.Forks() && slot < 0 {
		slot = len(p.Calls)
		p.Calls = append(p.Calls, call)
	}
	// The remark is <unfinished ...>, <detached ...> or <pid changed to 7 ...>.
	if strings.HasSuffix(body, " ...>") {
		if end := strings.LastIndex(body, " <"); end > 0 {
			p.pending[pid] = unfinished{body[:end], slot}
			return nil
		}
	}
	if err := p.finish(&call, rest); err != nil {
		return err
	}
	if slot < 0 {
		p.Calls = append(p.Calls, call)
	} else {
		p.Calls[slot] = call
	}
	return nil
}

// finish reads a call's arguments and result.
func (p *parser) finish(call *Call, text string) error {
	const mostArgs = 6
	if cap(p.args) < mostArgs {
		p.args = make([]string, 0, 256)
	}
	args, rest, err := splitArgs(p.args, text)
	if err != nil {
		return err
	}
	call.Args, p.args = slices.Clip(args), args[len(args):]
	result, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), "= ")
	if !ok || result == "" {
		return errors.New("the call has no result")
	}
	call.Result = result
	if failure, ok := strings.CutPrefix(result, "-1 "); ok {
		call.Errno, _, _ = strings.Cut(failure, " ")
	}
	return nil
}
