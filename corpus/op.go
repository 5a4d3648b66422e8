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

// Ops lists every operation, in the order in which reports show them.
func Ops() []Op {
	return []Op{Read, Write, Create, Delete, Copy, Chmod, Chown}
}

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
