// Package results keeps runs, their findings and the evidence cache in SQLite,
// and computes miss rates. docs/database.md describes the schema.
package results

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// Store is an open database. It is safe for concurrent use, and several
// processes may have the same file open.
type Store struct {
	db   *sql.DB
	path string
}

// DefaultPath returns the database's place in the user's cache folder.
func DefaultPath() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder for the database: %w; name a file with --db", err)
	}
	return filepath.Join(dir, "denybench", "results.db"), nil
}

// Open opens the database at path, making it and its folder if need be, and
// brings its schema up to date. A file that is not a denybench database, or has
// a newer schema, is refused and left as it was.
func Open(ctx context.Context, path string) (*Store, error) {
	if !haveSQLite {
		return nil, errors.New("this denybench was built without cgo, so it has no SQLite; " +
			"install a C compiler and build it again with CGO_ENABLED=1")
	}
	if path == "" {
		return nil, errors.New("the database's path is empty; name a file with --db")
	}
	s := &Store{path: path}
	if err := s.open(ctx); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	path, err := filepath.Abs(s.path)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("%w: %w", err, unwritable)
	}
	// In WAL mode, NORMAL loses no commit when the process is killed, and does
	// not wait for the disk on each one.
	if s.db, err = connect(path, "_txlock=immediate&_foreign_keys=1&_synchronous=NORMAL"); err != nil {
		return err
	}
	if err := prepare(ctx, s.db, path); err != nil {
		return errors.Join(err, s.db.Close())
	}
	return nil
}

// connect does not touch the file yet. It keeps to one connection, so that
// goroutines queue in Go and only processes wait in SQLite.
func connect(path, options string) (*sql.DB, error) {
	uri := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "_busy_timeout=30000&" + options}
	db, err := sql.Open("sqlite3", uri.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	return db, nil
}

// Close releases the database.
func (s *Store) Close() error { return s.explain(s.db.Close()) }

// transact commits what do wrote, or none of it.
func (s *Store) transact(ctx context.Context, do func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // SQLite may have rolled back already; err says why.
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// each calls scan on every row of a query.
func (s *Store) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return s.explain(err)
		}
	}
	return s.explain(rows.Err())
}

// fault is a failure that the user can mend, worded with its cure.
type fault string

const (
	locked      fault = "is locked by another process; wait for it to end, or name another file with --db"
	notDatabase fault = "is not a database, and was left untouched; name another file with --db"
	foreign     fault = "is another program's database, and was left untouched; name another file with --db"
	damaged     fault = "is damaged; move it away to start afresh, or name another file with --db"
	diskFull    fault = "its disk is full; free some space, or name another file with --db"
	unwritable  fault = "cannot be written; check the rights to it and its folder, or name another file with --db"
)

func (f fault) Error() string { return string(f) }

// explain leads an error with the database's path, and adds a cure if it knows one.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	if f := faultOf(err); f != "" {
		return fmt.Errorf("%s: %w (SQLite: %w)", s.path, f, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}
