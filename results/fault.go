package results

import (
	"compress/flate"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/denybench/denybench/internal/atomicfile"
)

// fault is a failure that the user can mend.
type fault struct{ cause, cure string }

var (
	absent      = &fault{"is missing or empty", ""}
	folder      = &fault{"is a folder", ""}
	notDatabase = &fault{"is not a database, and was left untouched", ""}
	foreign     = &fault{"is another program's database, and was left untouched", ""}
	tooNew      = &fault{"was made by a newer denybench, and was left untouched", "upgrade denybench"}
	locked      = &fault{"is locked by another process", "wait for it to end"}
	damaged     = &fault{"is damaged", "move it away, with any -wal and -shm files, and run again what made it"}
	diskFull    = &fault{"its disk is full, or a limit on size is reached", "free some space"}
	unwritable  = &fault{"cannot be written", "check the rights to it and its folder"}
	badDisk     = &fault{"cannot be read or written", "check its disk, which must be a local one"}
)

func (f *fault) Error() string { return f.cause }

// faultOf returns the fault behind an error, or nil.
func faultOf(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	if f := sqliteFault(err); f != nil {
		return f
	}
	switch {
	case atomicfile.NoRoom(err):
		return diskFull
	case is[*fs.PathError](err):
		return unwritable
	// SQLite has no checksums, so damage inside a value shows only in decoding it.
	case is[*json.SyntaxError](err), is[*json.UnmarshalTypeError](err), is[*time.ParseError](err),
		is[flate.CorruptInputError](err), errors.Is(err, gzip.ErrHeader), errors.Is(err, gzip.ErrChecksum):
		return damaged
	}
	return nil
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// explanation is an error that names its database. In a merge it passes through
// another store, which must not take the blame.
type explanation struct{ error }

func (e explanation) Unwrap() error { return e.error }

func explained(err error) bool { return is[explanation](err) }

// explain leads an error with the database's path, and adds a cure if it knows one.
func (s *Store) explain(err error) error {
	if err == nil || explained(err) {
		return err
	}
	f := faultOf(err)
	if f == nil {
		return explanation{fmt.Errorf("%s: %w", s.path, err)}
	}
	if !errors.Is(err, f) {
		err = fmt.Errorf("%w (%w)", f, err)
	}
	switch {
	case s.source && f.cure == "":
		err = fmt.Errorf("%w: %s: %w; name the database of each shard", ErrShards, s.path, err)
	case s.source:
		err = fmt.Errorf("%s: %w; %s", s.path, err, f.cure)
	case f.cure == "":
		err = fmt.Errorf("%s: %w; name another file with --db", s.path, err)
	default:
		err = fmt.Errorf("%s: %w; %s, or name another file with --db", s.path, err, f.cure)
	}
	return explanation{err}
}
