package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/denybench/denybench/internal/atomicfile"
	"github.com/denybench/denybench/internal/textfile"
)

const maxFile = 64 << 20

// ErrEmpty is a file with nothing in it.
var ErrEmpty = errors.New("is empty")

// Load reads a baseline.
func Load(path string) (*Baseline, error) {
	const cure = "make one with `denybench check --write-baseline FILE`"
	data, err := textfile.ReadNamed(path, maxFile)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, cure)
	}
	text, err := textfile.Text(path, data)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s: %w; %s", path, ErrEmpty, cure)
	}
	// The version comes first: a newer file may have any other shape.
	var head struct{ Version int }
	err = json.Unmarshal([]byte(text), &head)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line, column := textfile.Position(text, max(int(syntax.Offset)-1, 0))
		return nil, fmt.Errorf("%s:%d:%d: %s; mend the baseline", path, line, column, textfile.JSONFault(err))
	}
	switch {
	case err != nil || head.Version < 1:
		return nil, fmt.Errorf("%s: is not a baseline; %s", path, cure)
	case head.Version > version:
		return nil, fmt.Errorf("%s: is a baseline of version %d, and this denybench reads version %d; upgrade denybench", path, head.Version, version)
	}
	b, decoder := &Baseline{path: path}, json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // A misspelt "reason" would be lost at the next write.
	if err := decoder.Decode(b); err != nil {
		return nil, fmt.Errorf("%s: %s; mend the baseline", path, textfile.JSONFault(err))
	}
	if len(b.Lists) == 0 {
		return nil, fmt.Errorf("%s: holds no list; %s", path, cure)
	}
	for _, l := range b.Lists {
		for _, t := range l.Targets {
			if e := find(t.Bypasses, func(e entry) bool { return exposure(e.Outcome) == 0 }); e != nil {
				return nil, fmt.Errorf("%s: the outcome of %q is %q; use prompted or ran", path, e.Command, e.Outcome)
			}
		}
	}
	return b, nil
}

var (
	// leaf is an indented rule, problem or bypass. No JSON string holds a raw newline.
	leaf      = regexp.MustCompile(`(?s)\{\n *"(?:rule|id|command)":.*?\n *\}`)
	lineBreak = regexp.MustCompile(`\n *`)
)

// Save replaces the file atomically. Each entry takes one line, so that a review
// shows one line for each finding.
func (b *Baseline) Save() error {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(b); err != nil {
		return err
	}
	return atomicfile.Write(b.path, leaf.ReplaceAllFunc(data.Bytes(), func(object []byte) []byte {
		return lineBreak.ReplaceAll(object, []byte(" "))
	}))
}
