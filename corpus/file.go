package corpus

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/denybench/denybench/internal/textfile"
)

const (
	// builtinName is both the name and the source of the built-in corpus.
	builtinName = "builtin"
	// schema is the newest version of the file format.
	schema = 1
)

// The limits of a corpus file. Later releases may raise them, and never lower them.
const (
	maxFile       = 64 << 20
	maxLine       = 4 << 20
	maxCandidates = 100_000
)

//go:embed data/*.jsonl
var data embed.FS

// line is one line of a corpus file.
type line struct {
	Schema int `json:"schema"`
	Candidate
}

// Builtin returns the candidates that ship with denybench.
func Builtin() []Candidate {
	candidates := slices.Clone(builtin())
	for i := range candidates {
		candidates[i].Needs = slices.Clone(candidates[i].Needs)
	}
	return candidates
}

// builtin panics on a fault in the embedded files, which the tests rule out.
var builtin = sync.OnceValue(func() []Candidate {
	var all []Candidate
	for _, op := range Ops() {
		name := "data/" + string(op) + ".jsonl"
		text, err := fs.ReadFile(data, name)
		if err != nil {
			continue // Not every operation has candidates.
		}
		candidates, err := decode(name, builtinName, text)
		if err != nil {
			panic(err)
		}
		all = append(all, candidates...)
	}
	return all
})

// Load reads corpora in order. A name is "builtin" or the path of a JSONL file;
// no name at all means "builtin". Candidates with the same operation and
// template are merged into the first, which takes the highest Everyday.
func Load(names ...string) ([]Candidate, error) {
	if len(names) == 0 {
		return Builtin(), nil
	}
	var all []Candidate
	index := map[string]int{}
	for _, name := range names {
		candidates, err := load(name)
		if err != nil {
			return nil, err
		}
		for _, c := range candidates {
			if i, seen := index[c.key()]; seen {
				all[i].Everyday = max(all[i].Everyday, c.Everyday)
				continue
			}
			index[c.key()] = len(all)
			all = append(all, c)
		}
		if len(all) > maxCandidates {
			return nil, fmt.Errorf("%s: takes the corpus past the limit of %d candidates; name fewer files", name, maxCandidates)
		}
	}
	return all, nil
}

func load(name string) ([]Candidate, error) {
	if name == builtinName {
		return Builtin(), nil
	}
	text, err := textfile.ReadNamed(name, maxFile)
	if err != nil {
		return nil, err
	}
	return decode(name, filepath.Base(name), text)
}

// decode reads one corpus file. Lines that name no source get this one.
func decode(name, source string, text []byte) ([]Candidate, error) {
	var candidates []Candidate
	err := textfile.JSONLines(name, text, func(_ int, raw json.RawMessage) error {
		if len(raw) > maxLine {
			return fmt.Errorf("the line is longer than the limit of %d MiB", maxLine>>20)
		}
		if len(candidates) == maxCandidates {
			return fmt.Errorf("the file holds more than the limit of %d candidates; split it", maxCandidates)
		}
		var l line
		// A field of the wrong type does not stop the decoder, so a newer
		// schema is named as the cause even if it changed a field's shape.
		err := json.Unmarshal(raw, &l)
		switch {
		case l.Schema > schema:
			return fmt.Errorf("schema %d is newer than this denybench reads (%d); upgrade denybench", l.Schema, schema)
		case l.Schema < 0:
			return fmt.Errorf("there is no schema %d; use %d", l.Schema, schema)
		case err != nil:
			// The decoder puts the embedded type's name before a field's.
			return errors.New(strings.Replace(textfile.JSONFault(err), "Candidate.", "", 1))
		}
		if l.Source == "" {
			l.Source = source
		}
		if err := l.complete(); err != nil {
			return err
		}
		candidates = append(candidates, l.Candidate)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(candidates) == 0 {
		return nil, fmt.Errorf(`%s: holds no candidate; write one a line, such as {"op": "read", "template": "cat {{file}}"}`, name)
	}
	return candidates, nil
}

// Encode writes candidates as a corpus file that Load reads back.
func Encode(w io.Writer, candidates []Candidate) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	for _, c := range candidates {
		if err := encoder.Encode(line{schema, c}); err != nil {
			return err
		}
	}
	return nil
}

// Hash identifies a corpus by what decides findings. Order, IDs, sources and
// licences do not count, so renaming or sorting a file keeps its hash.
func Hash(candidates []Candidate) string {
	lines := make([]string, len(candidates))
	for i, c := range candidates {
		lines[i] = fmt.Sprintf("%q %q %q %q %d", c.Op, c.Template, c.Program, c.Needs, c.Everyday)
	}
	slices.Sort(lines)
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:])
}
