package jsonpos

import (
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

// Lenient returns why Parse cannot read text, or nil. Unlike Strict, it passes over
// comments and trailing commas.
func Lenient(text string) *Fault {
	if tooDeep(text) {
		return &Fault{1, 1, fmt.Sprintf("values nest deeper than %d", maxDepth)}
	}
	_, err := hujson.Parse([]byte(text + "\n"))
	if err == nil {
		return nil
	}
	// The parser gives the position only as text.
	fault := &Fault{1, 1, err.Error()}
	if _, err := fmt.Sscanf(fault.Message, "hujson: line %d, column %d:", &fault.Line, &fault.Column); err == nil {
		fault.Message = strings.SplitN(fault.Message, ": ", 3)[2]
	}
	return fault
}
