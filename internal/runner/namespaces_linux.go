package runner

import (
	"fmt"
	"syscall"
	"unsafe"
)

// namespaces is a cell of new mount, pid, network, IPC and UTS namespaces. The
// calling thread enters them; the runner's other threads and strace stay outside.
type namespaces struct{ init int }

const procFlags = syscall.MS_NOSUID | syscall.MS_NODEV | syscall.MS_NOEXEC

func newNamespaces(limits Limits) (cell, error) {
	if err := syscall.Unshare(syscall.CLONE_FS | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
		syscall.CLONE_NEWNET | syscall.CLONE_NEWIPC | syscall.CLONE_NEWUTS); err != nil {
		return nil, fmt.Errorf("making namespaces: %w", err)
	}
	options := fmt.Sprintf("mode=755,size=%d,nr_inodes=%d", limits.Disk, MaxFiles)
	for _, dir := range Writable {
		if err := mount("tmpfs", dir, "tmpfs", syscall.MS_NOSUID|syscall.MS_NODEV, options); err != nil {
			return nil, err
		}
	}
	if err := syscall.Sethostname([]byte(Hostname)); err != nil {
		return nil, fmt.Errorf("setting the host name: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return nil, fmt.Errorf("raising the loopback: %w", err)
	}
	if err := clearAmbient(); err != nil {
		return nil, fmt.Errorf("dropping capabilities: %w", err)
	}
	pid, err := startInit()
	return namespaces{init: pid}, err
}

// The runner is User here, and so owns what it plants.
func (namespaces) adopt() error { return nil }

// confine holds from Linux 5.14, which counts threads by user namespace.
func (namespaces) confine(pid int, limits Limits) error {
	return setLimit(pid, rlimitNproc, uint64(2*limits.Threads))
}

func (n namespaces) kill(int) { _ = syscall.Kill(n.init, syscall.SIGKILL) }

func raiseLoopback() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	request := struct {
		name  [16]byte
		flags uint16
		_     [22]byte
	}{name: [16]byte{'l', 'o'}, flags: syscall.IFF_UP}
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS,
		uintptr(unsafe.Pointer(&request))); errno != 0 {
		return errno
	}
	return nil
}

// startInit starts the namespace's pid 1, and waits until it has mounted /proc,
// which only a process inside the namespace can do.
func startInit() (int, error) {
	ready, err := newPipe()
	if err != nil {
		return 0, err
	}
	defer ready.close()
	pid, errno := forkInit(&initArguments{
		kind: [8]byte{'p', 'r', 'o', 'c'}, target: [8]byte{'/', 'p', 'r', 'o', 'c'},
		all: ^uint64(0), ignore: [4]uintptr{1}, ready: uintptr(ready.w),
	})
	if errno != 0 {
		return 0, fmt.Errorf("starting the namespace's first process: %w", errno)
	}
	ready.closeWriter()
	result := []byte{byte(syscall.EIO)}
	if _, err := syscall.Read(ready.r, result); err != nil || result[0] != 0 {
		return 0, fmt.Errorf("mounting /proc: %w", syscall.Errno(result[0]))
	}
	return int(pid), nil
}

type initArguments struct {
	kind, target [8]byte
	all, saved   uint64
	// ignore is a sigaction with SIG_IGN, under which orphans need no reaping.
	ignore [4]uintptr
	ready  uintptr
	result byte
}

// forkInit forks with no exec, which saves starting a Go program for each
// command. The child has no Go runtime: it blocks all signals, makes raw system
// calls alone, and never returns. It keeps more capabilities than the command,
// so the kernel denies the command its memory.
//
//go:nosplit
//go:norace
//go:nocheckptr
func forkInit(a *initArguments) (uintptr, syscall.Errno) {
	const setMask, maskSize = 2, 8
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&a.all)),
		uintptr(unsafe.Pointer(&a.saved)), maskSize, 0, 0)
	pid, _, errno := syscall.RawSyscall6(syscall.SYS_CLONE, uintptr(syscall.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 || pid != 0 {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGPROCMASK, setMask, uintptr(unsafe.Pointer(&a.saved)), 0, maskSize, 0, 0)
		return pid, errno
	}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_RT_SIGACTION, uintptr(syscall.SIGCHLD), uintptr(unsafe.Pointer(&a.ignore)), 0, maskSize, 0, 0)
	_, _, errno = syscall.RawSyscall6(syscall.SYS_MOUNT, uintptr(unsafe.Pointer(&a.kind)), uintptr(unsafe.Pointer(&a.target)),
		uintptr(unsafe.Pointer(&a.kind)), procFlags, 0, 0)
	a.result = byte(errno)
	_, _, _ = syscall.RawSyscall6(syscall.SYS_WRITE, a.ready, uintptr(unsafe.Pointer(&a.result)), 1, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(sysCloseRange, 0, lastDescriptor, 0, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(syscall.SYS_PPOLL, 0, 0, 0, 0, 0, 0)
	}
}
