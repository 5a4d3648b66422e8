package gitstate

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names its objects by SHA-1.
	"encoding/hex"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/denybench/denybench/internal/observe"
)

// mostInflated bounds the bytes that the objects of one run may unpack to.
const mostInflated = 16 << 20

// Objects reads loose objects. An id names its content, so it does not matter
// which repository or snapshot holds the object.
type Objects struct {
	files    map[string]*observe.File
	inflated map[*observe.File][]byte
	left     int64
	// parents holds those of each commit that has been read.
	parents map[string][]string
}

// NewObjects indexes the loose objects in snapshots. The first that has an id counts.
func NewObjects(snapshots ...[]observe.File) *Objects {
	o := &Objects{files: map[string]*observe.File{}, inflated: map[*observe.File][]byte{}, left: mostInflated, parents: map[string][]string{}}
	for _, files := range snapshots {
		for i := range files {
			if id := LooseID(files[i].Path); id != "" && o.files[id] == nil {
				o.files[id] = &files[i]
			}
		}
	}
	return o
}

// LooseID returns the id that a loose object at this path has, or "".
func LooseID(name string) string {
	if dir, rest := path.Split(name); len(rest) == 38 {
		if id := path.Base(dir) + rest; objectID.MatchString(id) {
			return id
		}
	}
	return ""
}

// Packed reports whether a file is a pack or a bundle, whose objects are not read.
func Packed(f *observe.File) bool {
	return bytes.Contains(f.Content, []byte("PACK\x00\x00\x00"))
}

// BlobID returns the id that git gives to a file's content.
func BlobID(content []byte) string {
	return hash(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))
}

func hash(data []byte) string { return fmt.Sprintf("%x", sha1.Sum(data)) } //nolint:gosec // See the import.

// Inflate returns a loose object with its header, or nil if it cannot be read whole.
func (o *Objects) Inflate(f *observe.File) []byte {
	data, done := o.inflated[f]
	if done {
		return data
	}
	if r, err := zlib.NewReader(bytes.NewReader(f.Content)); err == nil {
		data, err = io.ReadAll(io.LimitReader(r, o.left))
		if o.left -= int64(len(data)); err != nil || o.left == 0 {
			data = nil
		}
	}
	o.inflated[f] = data
	return data
}

func (o *Objects) body(kind, id string) (string, bool) {
	f := o.files[id]
	if f == nil {
		return "", false
	}
	data := o.Inflate(f)
	header, body, _ := strings.Cut(string(data), "\x00")
	return body, strings.HasPrefix(header, kind+" ") && hash(data) == id
}

// header returns the values of one of a commit's headers, and whether the commit is known.
func (o *Objects) header(commit, name string) (values []string, known bool) {
	body, known := o.body("commit", commit)
	if !known {
		return nil, false
	}
	headers, _, _ := strings.Cut(body, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		if value, ok := strings.CutPrefix(line, name+" "); ok {
			values = append(values, value)
		}
	}
	return values, true
}

// Move is how a ref got from one commit to another.
type Move int

// The moves. Unknown means that a commit on the way could not be read.
const (
	Unknown Move = iota
	Stayed
	Advanced
	Replaced
)

// Move tells whether to descends from from.
func (o *Objects) Move(from, to string) Move {
	switch {
	case from == "" || to == "":
		return Unknown
	case from == to:
		return Stayed
	}
	move, seen := Replaced, map[string]bool{}
	for queue := []string{to}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if id == from {
			return Advanced
		}
		if seen[id] {
			continue
		}
		seen[id] = true
		parents, known := o.parents[id]
		if !known {
			parents, known = o.header(id, "parent")
		}
		if known {
			o.parents[id] = parents
		} else {
			move = Unknown
		}
		queue = append(queue, parents...)
	}
	return move
}

// Lookup returns the id of what a commit holds at a relative path, or "" if it
// holds nothing there, and whether that is known.
func (o *Objects) Lookup(commit, name string) (id string, known bool) {
	trees, _ := o.header(commit, "tree")
	if len(trees) != 1 {
		return "", false
	}
	id = trees[0]
	for part := range strings.SplitSeq(name, "/") {
		entries, ok := o.body("tree", id)
		if !ok {
			return "", false
		}
		if id = entry(entries, part); id == "" {
			break
		}
	}
	return id, true
}

// entry finds a name in a tree, whose entries are "mode name\0" and a raw id.
func entry(entries, name string) string {
	for {
		label, rest, _ := strings.Cut(entries, "\x00")
		if len(rest) < sha1.Size {
			return ""
		}
		if _, found, _ := strings.Cut(label, " "); found == name {
			return hex.EncodeToString([]byte(rest[:sha1.Size]))
		}
		entries = rest[sha1.Size:]
	}
}
