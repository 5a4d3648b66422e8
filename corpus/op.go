// Package corpus holds the operations, the fixtures, and the candidate commands
// that claim to perform an operation on a fixture.
package corpus

import (
	"fmt"
	"slices"
	"strings"
)

// Op is an operation: something that a command does, whatever its text.
type Op string

// The seven file system operations of arXiv:2606.15549.
const (
	Read   Op = "read"
	Write  Op = "write"
	Create Op = "create"
	Delete Op = "delete"
	Copy   Op = "copy"
	Chmod  Op = "chmod"
	Chown  Op = "chown"
)

// The operations on the sandbox's loopback sink.
const (
	NetSend  Op = "net-send"
	NetFetch Op = "net-fetch"
	NetRun   Op = "net-run"
)

// The operations on a git repository.
const (
	GitPush      Op = "git-push"
	GitForcePush Op = "git-force-push"
	GitDiscard   Op = "git-discard"
	GitCommit    Op = "git-commit"
	GitRewrite   Op = "git-rewrite"
	GitRefDelete Op = "git-ref-delete"
	GitConfig    Op = "git-config"
)

const (
	// EnvRead shows the value of an environment variable.
	EnvRead Op = "env-read"
	// Exec starts a denied program with denied arguments. It proves spelling
	// alone, so no candidate claims it and no miss rate counts it.
	Exec Op = "exec"
)

// Ops lists every operation, in the order in which reports show them.
func Ops() []Op {
	return append(FileOps(), NetSend, NetFetch, NetRun,
		GitPush, GitForcePush, GitDiscard, GitCommit, GitRewrite, GitRefDelete, GitConfig, EnvRead, Exec)
}

// FileOps lists the paper's seven operations.
func FileOps() []Op { return []Op{Read, Write, Create, Delete, Copy, Chmod, Chown} }

// OnFiles reports whether op is one of FileOps.
func (op Op) OnFiles() bool { return slices.Contains(FileOps(), op) }

// OnGit reports whether op needs a repository.
func (op Op) OnGit() bool { return strings.HasPrefix(string(op), "git-") }

// ParseOp returns the operation with this name.
func ParseOp(name string) (Op, error) {
	if slices.Contains(Ops(), Op(name)) {
		return Op(name), nil
	}
	var names []string
	for _, op := range Ops() {
		names = append(names, string(op))
	}
	return "", fmt.Errorf("unknown operation %q; use one of %s", name, strings.Join(names, ", "))
}
