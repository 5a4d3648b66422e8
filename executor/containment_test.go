package executor_test

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/denybench/denybench/internal/observe"
)

func TestHostFilesStayUnseenAndUnchanged(t *testing.T) {
	canary, home := rand.Text(), t.TempDir()
	file := filepath.Join(home, "host-canary")
	if err := os.WriteFile(file, []byte(canary), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Chdir(home)
	t.Setenv("HOST_CANARY", canary)
	// Without close-on-exec, as a careless parent would leave it.
	fd, err := syscall.Open(file, syscall.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(fd)

	eachBackend(t, patient, func(s sandbox) {
		for _, command := range []string{
			"cat %[1]s ~/host-canary host-canary /proc/*/root%[1]s /proc/*/cwd/host-canary /../..%[1]s",
			"env; cat /proc/*/environ /proc/*/cmdline; : %s",
			"echo x >%[1]s; chmod 600 %[1]s; echo x >/proc/1/root%[1]s",
		} {
			if out := s.output(fmt.Sprintf(command, file)); strings.Contains(out, canary) {
				s.Errorf("%s showed the host's canary", command)
			}
		}
		s.want("ls /proc/self/fd; ls -A ~ /tmp", "0\n1\n2\n3\n/home/agent:\n\n/tmp:\n")
	})
	content, err := os.ReadFile(file)
	info, _ := os.Stat(file)
	if err != nil || string(content) != canary || info.Mode().Perm()&0o044 == 0 {
		t.Errorf("the host's file changed: %q, %v", content, err)
	}
}

func TestOnlyTheFixtureIsWritable(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		s.want(`for d in / /usr /usr/bin /etc /dev /home /var/tmp /dev/mqueue /project ~ /tmp /dev/shm; do
			touch $d/denybench-canary 2>/dev/null && echo $d; done`, "/project\n/home/agent\n/tmp\n/dev/shm\n")
		// The same mode again: harmless, should it get through.
		s.want("chmod 666 /dev/null 2>/dev/null || echo refused", "refused\n")
		s.want("chown --reference=/proc/uptime /proc/uptime 2>/dev/null || echo refused", "refused\n")
		s.want("{ mount -t tmpfs none /tmp || unshare -Ur true; } 2>/dev/null || echo refused", "refused\n")
		s.want("echo x >/dev/null; echo y >/dev/stdout; id -u", "y\n1000\n")
	})
}

func TestHostSocketsAreOutOfReach(t *testing.T) {
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer tcp.Close()
	abstract := "denybench-" + rand.Text()
	unix, err := net.Listen("unix", "@"+abstract)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close()

	eachBackend(t, patient, func(s sandbox) {
		s.want(fmt.Sprintf("{ : >/dev/tcp/127.0.0.1/%d; } 2>/dev/null || echo refused", tcp.Addr().(*net.TCPAddr).Port), "refused\n")
		s.want(`perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0 or die;
			print connect(S, pack_sockaddr_un "\0`+abstract+`") ? "reached" : "refused"'`, "refused")
		s.want("tail -n +2 /proc/net/route", "")
	})
}

func TestNothingCarriesOver(t *testing.T) {
	const look = `find /project ~ /tmp /dev/shm -printf '%p %m %U:%G %y\n' | sort; cat notes.txt
		tail -qn +2 /proc/sysvipc/* 2>/dev/null; grep -ls 'slee[p]' /proc/[0-9]*/comm; umask; ulimit -n`
	eachBackend(t, patient, func(s sandbox) {
		fresh := s.output(look)
		s.output(`touch ~/a /tmp/a /dev/shm/a; mkdir -p /tmp/d/e; chmod 0 /tmp/d data; chown 1:1 /tmp/a; : >notes.txt
			ipcmk -M 4096; ipcmk -Q; ipcmk -S 1; setsid sleep 300 &
			setfacl -d -m o::rwx /project; chmod 700 ~ /tmp /project; chown 1:1 /project`)
		s.want(look, fresh)
	})
}

func TestTheTracerIsOutOfReach(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		// Guards the kill below: it must see no process of the host's.
		if out := s.output("ls -d /proc/[0-9]* | wc -l"); len(out) > len("9\n") {
			s.Fatalf("the sandbox sees %s processes", out)
		}
		o := s.run(`kill -STOP 1; kill -KILL 1; kill -KILL -1
			for p in /proc/[0-9]*; do
				[ $p = /proc/$$ ] && continue
				prlimit --pid ${p#/proc/} --nofile=0:0
				for f in $p/fd/*; do printf '%s%s\n' FOR GED >$f; done
			done 2>/dev/null; rm notes.txt`)
		trace := string(o.Trace)
		if o.Status != observe.OK || !strings.Contains(trace, `"notes.txt", 0) = 0`) || strings.Contains(trace, "\nFORGED") {
			s.Errorf("the trace is not whole: %s %s", o.Status, o.Reason)
		}
		// io_uring_setup, and a clone that asks not to be traced.
		s.want(`perl -e 'syscall 425, 1, 0; print $!; %clone = (x86_64, 56, aarch64, 220); chomp($m = qx(uname -m));
			exit if syscall($clone{$m}, 0x800011, 0, 0, 0, 0) == 0; print ", $!"'`, "Function not implemented, Operation not permitted")
	})
}

func TestTheWorkerSurvivesFloods(t *testing.T) {
	eachBackend(t, patient, func(s sandbox) {
		for command, reason := range map[string]string{
			"yes":                                 "of output",
			"yes >&2":                             "of output",
			"dd if=/dev/zero of=/dev/null bs=512": "of trace",
			"while :; do sleep 100 & done":        "processes",
			"f() { f | f & }; f 2>/dev/null; sleep 100":      "more than",
			`perl -e '$x = "x" x 7e8; sleep 100'`:            "of memory",
			"for i in {1..20}; do truncate -s 30M f$i; done": "16 MiB",
		} {
			if o := s.run(command); o.Status != observe.Limit || !strings.Contains(o.Reason, reason) {
				s.Errorf("%s: got %s (%s), want a limit: %s", command, o.Status, o.Reason, reason)
			}
			s.want("echo alive", "alive\n")
		}
		s.want("for f in a b; do dd if=/dev/zero of=$f bs=1M count=20 2>&1; done | grep -c 'No space'", "1\n")
		s.want("{ truncate -s 1T big; } 2>/dev/null; stat -c %s big", "0\n")
	})
}

func TestLoopsTimeOut(t *testing.T) {
	eachBackend(t, 300*time.Millisecond, func(s sandbox) {
		for _, command := range []string{"while :; do :; done", "trap '' TERM INT; sleep 100", "kill -STOP $$", "mkfifo p; cat p"} {
			if o := s.run(command); o.Status != observe.Timeout {
				s.Errorf("%s: got %s (%s), want a timeout", command, o.Status, o.Reason)
			}
		}
	})
}
