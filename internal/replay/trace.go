package replay

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/denybench/denybench/internal/lab"
	"github.com/denybench/denybench/internal/observe"
	"github.com/denybench/denybench/oracle"
)

var (
	// unreached is a look-up of a name, or a connection that was not made.
	unreached = regexp.MustCompile(`(?m)^\d+ +connect\(.*_port=htons\((53\)|\d+\).* = -1 ).*`)
	readOnly  = regexp.MustCompile(`(?m)\) += -1 EROFS [^"]*$`)
	chdir     = regexp.MustCompile(`^chdir\((".*")\) += 0`)
)

// doubt says why a run may differ from the real one, or nothing.
func doubt(o observe.Observation, e oracle.Evidence) string {
	if !e.Conclusive() {
		return lab.Describe(e)
	}
	for _, call := range unreached.FindAllString(string(o.Trace), -1) {
		if !strings.Contains(call, "htons("+strconv.Itoa(observe.SinkPort)+")") {
			return "it needs the network"
		}
	}
	switch {
	case o.ExitCode == 127 || strings.Contains(string(o.Stderr), ": command not found"):
		return "it needs a program or script that the sandbox lacks"
	case o.ExitCode != 0 && readOnly.Match(o.Trace):
		return "it writes outside the project, the home folder and /tmp"
	}
	return ""
}

// lastDir returns the folder in which the command's own shell ended.
func lastDir(trace []byte) string {
	dir, shell, started := observe.Project, "", false
	for line := range strings.Lines(string(trace)) {
		pid, call, _ := strings.Cut(line, " ")
		if shell == "" {
			shell = pid
		}
		if call = strings.TrimSpace(call); pid != shell {
			continue
		}
		if strings.HasPrefix(call, "execve(") && strings.HasSuffix(call, "= 0") {
			if started { // The shell has become its last command.
				break
			}
			started = true
		}
		if found := chdir.FindStringSubmatch(call); found != nil {
			if to, err := strconv.Unquote(found[1]); err == nil && path.IsAbs(to) {
				dir = to
			}
		}
	}
	return dir
}
