package runner

import (
	"errors"
	"syscall"
	"unsafe"
)

// What package syscall lacks.
const (
	oPath          = 0x200000
	sysCloseRange  = 436
	lastDescriptor = 1<<32 - 1
	rlimitNproc    = 6
	capChown       = 0
	capFowner      = 3
)

// pipe holds raw descriptors: Go's poller would wake the runner for every line
// of a trace. A closed end is -1.
type pipe struct{ r, w int }

func newPipe() (*pipe, error) {
	var fds [2]int
	if err := syscall.Pipe2(fds[:], syscall.O_CLOEXEC); err != nil {
		return nil, err
	}
	return &pipe{r: fds[0], w: fds[1]}, nil
}

func (p *pipe) closeWriter() {
	if p.w >= 0 {
		_ = syscall.Close(p.w)
		p.w = -1
	}
}

func (p *pipe) close() {
	p.closeWriter()
	_ = syscall.Close(p.r)
}

// Events for poll. A hang-up is reported whatever is asked for.
const (
	pollInput  = 0x1
	pollHangUp = 0x10
)

// poll waits a tick for events on the reading end, and returns those that came.
func (p *pipe) poll(events int16) int16 {
	request := struct {
		fd               int32
		events, returned int16
	}{fd: int32(p.r), events: events}
	limit := syscall.NsecToTimespec(int64(tick))
	_, _, _ = syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
	return request.returned
}

// wait reaps a child. It returns its pid, which is not positive if there was
// none, and its exit status as a shell would report it.
func wait(pid, options int) (reaped, code int) {
	var status syscall.WaitStatus
	got, err := syscall.Wait4(pid, &status, options, nil)
	for errors.Is(err, syscall.EINTR) {
		got, err = syscall.Wait4(pid, &status, options, nil)
	}
	if status.Signaled() {
		return got, 128 + int(status.Signal())
	}
	return got, status.ExitStatus()
}

func setLimit(pid, resource int, value uint64) error {
	limit := syscall.Rlimit{Cur: value, Max: value}
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(pid), uintptr(resource),
		uintptr(unsafe.Pointer(&limit)), 0, 0, 0); errno != 0 && errno != syscall.EPERM { // A lower limit is in force.
		return errno
	}
	return nil
}

// pin puts a thread on one of the processors that the caller may use. A command and
// strace take turns at every system call, and waking another processor for each
// turn costs more than the call. Where it is refused, commands are only slower.
func pin(seat, pid int) {
	var allowed, one [16]uint64
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_GETAFFINITY, 0, unsafe.Sizeof(allowed), uintptr(unsafe.Pointer(&allowed)))
	var cpus []int
	for cpu := range 64 * len(allowed) {
		if allowed[cpu/64]>>(cpu%64)&1 != 0 {
			cpus = append(cpus, cpu)
		}
	}
	if len(cpus) == 0 {
		return
	}
	cpu := cpus[seat%len(cpus)]
	one[cpu/64] = 1 << (cpu % 64)
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_SETAFFINITY, uintptr(pid), unsafe.Sizeof(one), uintptr(unsafe.Pointer(&one)))
}

// clearAmbient keeps the thread's capabilities from the programs that it starts.
func clearAmbient() error {
	const ambient, clearAll = 47, 4
	return prctl(ambient, clearAll)
}

func prctl(option, argument uintptr) error {
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, option, argument, 0, 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
