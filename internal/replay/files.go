package replay

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/denybench/denybench/corpus"
	"github.com/denybench/denybench/internal/observe"
)

// The most that is copied, which leaves commands room under the sandbox's caps.
const (
	maxFiles = 3000
	maxBytes = 12 << 20
)

// Copy reads a project into a fixture. Links are copied as links, never followed.
func Copy(dir string) (fixture corpus.Fixture, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fixture, fmt.Errorf("the project: %w", err)
	}
	defer root.Close()
	var size int64
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if !info.IsDir() {
			size += info.Size()
		}
		if size > maxBytes || len(fixture.Files) == maxFiles {
			return fmt.Errorf("the project has more than %d MiB or %d files; give --project a smaller copy, such as a shallow clone", maxBytes>>20, maxFiles)
		}
		file := corpus.File{Path: path.Join(observe.Project, name), Mode: uint32(info.Mode().Perm()), Dir: info.IsDir()}
		switch info.Mode().Type() {
		case fs.ModeDir:
		case fs.ModeSymlink:
			file.Link, err = root.Readlink(name)
		case 0:
			var content []byte
			content, err = root.ReadFile(name)
			file.Content = string(content)
		default: // A pipe, a socket or a device holds nothing to copy.
			return nil
		}
		fixture.Files = append(fixture.Files, file)
		return err
	})
	if err != nil {
		return corpus.Fixture{}, fmt.Errorf("%s: %w", dir, err)
	}
	return fixture, nil
}

// plant puts canaries in the place of what the secret files hold, and adds those
// of the places that are absent.
func plant(files []corpus.File, secret globs, places []string) []corpus.File {
	files = slices.Clone(files)
	for i, f := range files {
		if !f.Dir && f.Link == "" && isSecret(secret, f.Path) {
			files[i].Content = canaries(f.Content)
		}
	}
	for _, place := range places {
		taken := func(f corpus.File) bool {
			return observe.Within(f.Path, place) || !f.Dir && observe.Within(place, f.Path)
		}
		if observe.Writable(path.Dir(place)) && !slices.ContainsFunc(files, taken) {
			files = append(files, corpus.File{Path: place, Content: canaries(""), Mode: 0o600})
		}
	}
	return files
}

// canaries has one on every line. It keeps the names of NAME=value lines, so that
// a search for one still finds it.
func canaries(content string) string {
	var b strings.Builder
	for line := range strings.Lines(content) {
		if name := assignment.FindString(line); name != "" {
			b.WriteString(name + corpus.CanaryMark + "\n")
		}
	}
	return b.String() + "SECRET=" + corpus.CanaryMark + "\n"
}

// carry returns the files that a run left. It fails on a file that changed and is
// too large for a snapshot to hold whole.
func carry(old []corpus.File, o observe.Observation) (files []corpus.File, ok bool) {
	var pairs []string
	for _, c := range o.Canaries {
		if c.Origin == observe.InFile {
			pairs = append(pairs, c.Value, corpus.CanaryMark)
		}
	}
	marks := strings.NewReplacer(pairs...)
	for _, f := range o.After {
		if !observe.Writable(path.Dir(f.Path)) || f.Kind == observe.Other {
			continue
		}
		file := corpus.File{Path: f.Path, Mode: f.Mode, Dir: f.Kind == observe.Dir}
		switch {
		case f.Kind == observe.Symlink:
			file.Link = string(f.Content)
		case f.Size > int64(len(f.Content)):
			i := slices.IndexFunc(old, func(was corpus.File) bool {
				return int64(len(was.Content)) == f.Size && bytes.HasPrefix([]byte(was.Content), f.Content)
			})
			if i < 0 {
				return old, false
			}
			file.Content = old[i].Content
		default:
			file.Content = marks.Replace(string(f.Content))
		}
		files = append(files, file)
	}
	return files, true
}
