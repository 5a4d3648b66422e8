// Package gitstate reads git's refs, loose objects and settings from a snapshot.
// A command may have written anything there, so what cannot be read is unknown,
// and never an error.
package gitstate

import (
	"regexp"
	"strings"

	"github.com/denybench/denybench/internal/observe"
)

// The prefixes of branches and tags among refs.
const (
	Branches = "refs/heads/"
	Tags     = "refs/tags/"
)

// Snapshot holds files by their paths.
type Snapshot map[string]*observe.File

// Repository is the refs of one git folder.
type Repository struct {
	// Current is the ref that HEAD names, or empty if HEAD is detached.
	Current string
	// Refs maps full names to object ids. A symbolic or damaged ref has an empty id.
	Refs map[string]string
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40}$`)

// text returns a file's content, which is empty if there is no file, and whether it is known.
func (s Snapshot) text(path string) (string, bool) {
	f := s[path]
	if f == nil {
		return "", true
	}
	if f.Kind != observe.Regular || f.Size > int64(len(f.Content)) {
		return "", false
	}
	return string(f.Content), true
}

// Repository reads the git folder at dir. It fails if there is none, or if its
// refs cannot all be listed.
func (s Snapshot) Repository(dir string) (Repository, bool) {
	head, _ := s.text(dir + "/HEAD")
	packed, known := s.text(dir + "/packed-refs")
	if head == "" || !known || s[dir+"/refs"] == nil || s[dir+"/reftable"] != nil {
		return Repository{}, false
	}
	r := Repository{Refs: map[string]string{}}
	if name, ok := strings.CutPrefix(head, "ref:"); ok {
		r.Current = strings.TrimSpace(name)
	}
	for line := range strings.Lines(packed) {
		if id, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && objectID.MatchString(id) {
			r.Refs[name] = id
		}
	}
	refs := dir + "/refs"
	for path, f := range s {
		if !observe.Within(path, refs) || f.Kind == observe.Dir || strings.HasSuffix(path, ".lock") {
			continue
		}
		if f.Kind != observe.Regular {
			// A link may lead to a folder of refs.
			return Repository{}, false
		}
		id := strings.TrimSpace(string(f.Content))
		if !objectID.MatchString(id) {
			id = ""
		}
		r.Refs[path[len(dir)+1:]] = id
	}
	return r, true
}
