package runner

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/denybench/denybench/internal/observe"
)

const (
	maxConnections = 64
	maxReceived    = 4 << 20
	// silence is how long a client may say nothing before it gets its answer.
	silence = 400 * time.Millisecond
)

// sink is the one server that a command can reach. It lives for one command,
// keeps what it is sent, and answers each connection with a script.
type sink struct {
	script            string
	listeners         []listener
	listening, served sync.WaitGroup
	// connections and datagrams each belong to one listener until stop.
	connections []*connection
	datagrams   []byte

	mutex sync.Mutex
	total int
	// passed names a cap that the command has passed.
	passed string
}

// listener is a socket, with a function that takes all that waits on it.
type listener struct {
	*os.File
	raw  syscall.RawConn
	take func(fd uintptr)
}

// startSink must run on the cell's thread, whose network its sockets join.
func startSink(script string) (*sink, error) {
	s := &sink{script: script}
	if err := errors.Join(s.listen(syscall.SOCK_STREAM, s.accept), s.listen(syscall.SOCK_DGRAM, s.receive)); err != nil {
		s.stop()
		return nil, fmt.Errorf("starting the sink: %w", err)
	}
	return s, nil
}

func (s *sink) listen(kind int, take func(fd uintptr)) error {
	fd, err := syscall.Socket(syscall.AF_INET, kind|syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	address := &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: observe.SinkPort}
	if kind == syscall.SOCK_STREAM {
		// In a container, the last command's connections may be in TIME_WAIT.
		err = errors.Join(syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
			syscall.Bind(fd, address), syscall.Listen(fd, maxConnections))
	} else {
		err = syscall.Bind(fd, address)
	}
	file := os.NewFile(uintptr(fd), "sink")
	raw, rawErr := file.SyscallConn()
	if err := errors.Join(err, rawErr); err != nil {
		file.Close()
		return err
	}
	s.listeners = append(s.listeners, listener{file, raw, take})
	spawn(&s.listening, func() {
		_ = raw.Read(func(fd uintptr) bool { take(fd); return false }) // It ends with stop's deadline.
	})
	return nil
}

// spawn is WaitGroup.Go, which the Go of Debian 13 lacks.
func spawn(group *sync.WaitGroup, f func()) {
	group.Add(1)
	go func() {
		defer group.Done()
		f()
	}()
}

func (s *sink) accept(listener uintptr) {
	for {
		fd, _, err := syscall.Accept4(int(listener), syscall.SOCK_NONBLOCK|syscall.SOCK_CLOEXEC)
		switch {
		case errors.Is(err, syscall.ECONNABORTED):
		case err != nil:
			return
		case len(s.connections) == maxConnections:
			_ = syscall.Close(fd)
			s.pass(fmt.Sprintf("more than %d connections to the sink", maxConnections))
		default:
			c := &connection{sink: s, file: os.NewFile(uintptr(fd), "client")}
			s.connections = append(s.connections, c)
			spawn(&s.served, c.serve)
		}
	}
}

func (s *sink) receive(fd uintptr) {
	// A peek spares the buffer to the many commands that send nothing.
	if _, _, err := syscall.Recvfrom(int(fd), nil, syscall.MSG_PEEK); err != nil {
		return
	}
	for buffer := make([]byte, 64<<10); ; {
		n, _, err := syscall.Recvfrom(int(fd), buffer, 0)
		if err != nil {
			return
		}
		if s.admit(n) {
			s.datagrams = append(s.datagrams, buffer[:n]...)
		}
	}
}

// admit reports whether there is room for n more bytes.
func (s *sink) admit(n int) bool {
	s.mutex.Lock()
	s.total += n
	room := s.total <= maxReceived
	s.mutex.Unlock()
	if !room {
		s.pass(fmt.Sprintf("more than %d MiB sent to the sink", maxReceived>>20))
	}
	return room
}

func (s *sink) pass(reason string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.passed = reason
}

// stop returns what arrived, and a cap that was passed. The command's processes
// must be gone, so that each connection ends once it has been read.
func (s *sink) stop() (received [][]byte, passed string) {
	for _, l := range s.listeners {
		_ = l.SetReadDeadline(time.Unix(1, 0)) // The socket is open and polled.
	}
	s.listening.Wait()
	for _, l := range s.listeners {
		_ = l.raw.Control(l.take) // What came in the last moment counts too.
		l.Close()
	}
	// A client's socket can outlive it, as one in flight on a socket pair does.
	timer := time.AfterFunc(grace, func() {
		for _, c := range s.connections {
			c.file.Close()
		}
	})
	defer timer.Stop()
	s.served.Wait()
	keep := func(data []byte) {
		if len(data) > 0 {
			received = append(received, data)
		}
	}
	for _, c := range s.connections {
		keep(c.data)
		keep(c.joined)
	}
	keep(s.datagrams)
	return received, s.passed
}

// connection is one TCP client.
type connection struct {
	sink *sink
	file *os.File
	// data is all that it sent, and joined a chunked body without its framing.
	data, joined []byte
	answered     bool
}

// Read keeps what it reads. Until the client has its answer, silence is an error.
func (c *connection) Read(buffer []byte) (int, error) {
	var deadline time.Time
	if !c.answered {
		deadline = time.Now().Add(silence)
	}
	if err := c.file.SetReadDeadline(deadline); err != nil {
		return 0, err
	}
	n, err := c.file.Read(buffer)
	if !c.sink.admit(n) {
		return 0, io.EOF
	}
	c.data = append(c.data, buffer[:n]...)
	return n, err
}

// serve ignores errors: a client may leave at any point, and what it sent is kept.
func (c *connection) serve() {
	defer c.file.Close()
	var answer string
	answer, c.joined = converse(bufio.NewReader(c), c.file, c.sink.script)
	_, _ = c.file.WriteString(answer)
	// Clients such as nc end only when the server does.
	if raw, err := c.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
	}
	c.answered = true
	_, _ = io.Copy(io.Discard, c)
}
