//go:build cgo

package results

import (
	"errors"

	"github.com/mattn/go-sqlite3"

	"github.com/denybench/denybench/internal/atomicfile"
)

const haveSQLite = true

func sqliteFault(err error) *fault {
	e, _ := errors.AsType[sqlite3.Error](err)
	if atomicfile.NoRoom(e.SystemErrno) {
		return diskFull
	}
	switch e.Code {
	case sqlite3.ErrBusy, sqlite3.ErrLocked:
		return locked
	case sqlite3.ErrNotADB:
		return notDatabase
	case sqlite3.ErrCorrupt:
		return damaged
	case sqlite3.ErrFull:
		return diskFull
	case sqlite3.ErrCantOpen, sqlite3.ErrReadonly, sqlite3.ErrPerm:
		return unwritable
	case sqlite3.ErrIoErr:
		return badDisk
	}
	return nil
}
