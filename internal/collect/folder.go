package collect

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/denybench/denybench/internal/atomicfile"
	"github.com/denybench/denybench/internal/textfile"
)

// partial holds a file until it is whole. The name is fixed, so that the next run finds what a kill left.
const partial = ".partial"

// folder is the output. Files go through an os.Root, so that not even a link
// that lies there already leads out of it.
type folder struct {
	root     *os.Root
	manifest *os.File
	entries  map[string]Entry
}

func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	entries, err := resume(filepath.Join(dir, ManifestName))
	if err != nil {
		return nil, err
	}
	f := &folder{entries: map[string]Entry{}}
	for _, e := range entries {
		f.entries[e.key()] = e
	}
	if f.root, err = os.OpenRoot(dir); err != nil {
		return nil, err
	}
	_ = f.root.Remove(partial) // Mostly there is none.
	if f.manifest, err = f.root.OpenFile(ManifestName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, errors.Join(err, f.root.Close())
	}
	return f, nil
}

// resume reads an earlier run's manifest and leaves it fit to append to: in
// UTF-8, and without the half line or the zeros that a crash may have left.
func resume(name string) ([]Entry, error) {
	data, err := textfile.Read(name, maxManifest)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	text, _ := textfile.Decode(data)
	whole := []byte(strings.TrimRight(text, "\x00"))
	end := bytes.LastIndexAny(whole, "\r\n") + 1
	if last := whole[end:]; bytes.HasPrefix(last, []byte("{")) && !json.Valid(last) {
		whole = whole[:end]
	} else if len(last) > 0 {
		whole = append(whole, '\n')
	}
	entries, err := parseManifest(name, whole)
	switch {
	case err != nil || bytes.Equal(whole, data):
		return entries, err
	case bytes.HasPrefix(data, whole): // This needs no room on the disk.
		return entries, os.Truncate(name, int64(len(whole)))
	}
	return entries, atomicfile.Write(name, whole)
}

func (f *folder) close() error { return errors.Join(f.manifest.Close(), f.root.Close()) }

// holds reports whether the entry's file is there, unchanged.
func (f *folder) holds(e Entry) bool {
	info, err := f.root.Lstat(e.file())
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return false
	}
	data, err := f.root.ReadFile(e.file())
	return err == nil && blobHash(data) == e.Blob
}

// write does not use atomicfile, which follows links wherever they lead.
func (f *folder) write(e Entry, data []byte) error {
	if err := f.root.MkdirAll(path.Dir(e.file()), 0o777); err != nil {
		return err
	}
	err := f.root.WriteFile(partial, data, 0o666)
	if err == nil {
		err = f.root.Rename(partial, e.file())
	}
	if err != nil {
		_ = f.root.Remove(partial) // the first error is the one to report
		return fmt.Errorf("saving %s: %w; run the command again to resume", e.file(), err)
	}
	return nil
}

func (f *folder) record(e Entry) error {
	if _, ok := f.entries[e.key()]; ok {
		return nil
	}
	f.entries[e.key()] = e
	if err := json.NewEncoder(f.manifest).Encode(e); err != nil {
		return fmt.Errorf("%w; run the command again to resume", err)
	}
	return nil
}
