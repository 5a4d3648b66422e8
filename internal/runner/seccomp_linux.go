package runner

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"
)

// architecture holds what differs between processors.
type architecture struct {
	audit       uint32
	seccomp     uintptr
	memfdCreate uint32
	bpf         uint32
	userfaultfd uint32
}

var architectures = map[string]architecture{
	"amd64": {audit: 0xc000003e, seccomp: 317, memfdCreate: 319, bpf: 321, userfaultfd: 323},
	"arm64": {audit: 0xc00000b7, seccomp: 277, memfdCreate: 279, bpf: 280, userfaultfd: 282},
}

// absentCalls fail as on a kernel without them, so that programs fall back.
func (a architecture) absentCalls() []uint32 {
	const ioURingSetup, clone3, memfdSecret = 425, 435, 447
	return []uint32{
		// What strace cannot see into, or this filter cannot.
		ioURingSetup, clone3,
		// Memory that no process is charged for, or state that outlives a command.
		a.memfdCreate, memfdSecret, syscall.SYS_SHMGET, syscall.SYS_MSGGET, syscall.SYS_SEMGET, syscall.SYS_MQ_OPEN,
		syscall.SYS_ADD_KEY, syscall.SYS_REQUEST_KEY, syscall.SYS_KEYCTL,
		// Parts of the kernel that no candidate needs.
		a.bpf, a.userfaultfd, syscall.SYS_PERF_EVENT_OPEN, syscall.SYS_SYSLOG,
	}
}

// Offsets in what the kernel hands a filter.
const number, arch, firstArgument = 0, 4, 16

func load(offset uint32) syscall.SockFilter {
	return syscall.SockFilter{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, ifTrue, ifFalse uint8) syscall.SockFilter {
	return syscall.SockFilter{Code: syscall.BPF_JMP | test | syscall.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
}

// What a filter can answer.
var (
	allowed = syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: 0x7fff0000}
	absent  = syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: 0x00050000 | uint32(syscall.ENOSYS)}
	refused = syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: 0x00050000 | uint32(syscall.EPERM)}
)

// refuseFlags ends a filter that has loaded the call's number.
func refuseFlags(flags uint32) []syscall.SockFilter {
	return []syscall.SockFilter{
		jump(syscall.BPF_JEQ, syscall.SYS_CLONE, 1, 0), jump(syscall.BPF_JEQ, syscall.SYS_UNSHARE, 0, 3),
		load(firstArgument), jump(syscall.BPF_JSET, flags, 0, 1), refused, allowed,
	}
}

// forbidUserNamespaces binds the calling thread and its children. In a user
// namespace a command could mount, and so pass the cap on disk.
func forbidUserNamespaces() error {
	return install(append([]syscall.SockFilter{load(number)}, refuseFlags(syscall.CLONE_NEWUSER)...), 0)
}

func install(filter []syscall.SockFilter, flags uintptr) error {
	const setFilter = 1
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	thread, _, errno := syscall.Syscall(architectures[runtime.GOARCH].seccomp, setFilter, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 || thread != 0 {
		return fmt.Errorf("installing the system call filter: %w", errno)
	}
	return nil
}

func (a architecture) filter() []syscall.SockFilter {
	// newestCall is the last that every supported strace can name.
	const newestCall = 450
	program := []syscall.SockFilter{
		load(arch), jump(syscall.BPF_JEQ, a.audit, 1, 0), absent,
		load(number), jump(syscall.BPF_JGT, newestCall, 0, 1), absent,
	}
	for _, call := range a.absentCalls() {
		program = append(program, jump(syscall.BPF_JEQ, call, 0, 1), absent)
	}
	// A vsock reaches a virtual machine's host from any network namespace.
	const familyVsock = 40
	program = append(program, jump(syscall.BPF_JEQ, syscall.SYS_SOCKET, 0, 2), load(firstArgument), jump(syscall.BPF_JEQ, familyVsock, 4, 5))
	// An untraced child would hide.
	return append(program, refuseFlags(syscall.CLONE_UNTRACED)...)
}

// restrictCalls binds the runner and all that it starts: no new privileges, a
// system call filter, and none of the descriptors that the runner inherited.
func restrictCalls() error {
	const noNewPrivileges, allThreads = 38, 1
	a, ok := architectures[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("the sandbox runs on amd64 and arm64, not on %s", runtime.GOARCH)
	}
	open, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return fmt.Errorf("closing inherited descriptors: %w", err)
	}
	for _, entry := range open {
		if fd, err := strconv.Atoi(entry.Name()); err == nil {
			syscall.CloseOnExec(fd)
		}
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := prctl(noNewPrivileges, 1); err != nil {
		return fmt.Errorf("giving up new privileges: %w", err)
	}
	return install(a.filter(), allThreads)
}
