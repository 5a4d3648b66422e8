package results

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/denybench/denybench/oracle"
)

// Evidence returns what was saved under key, and whether there was anything.
func (s *Store) Evidence(ctx context.Context, key string) (oracle.Evidence, bool, error) {
	var e oracle.Evidence
	var text []byte
	err := s.db.QueryRowContext(ctx, `SELECT evidence FROM evidence WHERE key = ?`, key).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return e, false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &e)
	}
	return e, err == nil, s.explain(err)
}

// SaveEvidence commits the evidence of one execution, replacing any under key.
// It does so even if ctx is cancelled: an interrupt must lose no finished work.
func (s *Store) SaveEvidence(ctx context.Context, key, command string, e oracle.Evidence) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = s.db.ExecContext(context.WithoutCancel(ctx),
		`INSERT OR REPLACE INTO evidence (key, command, evidence) VALUES (?, ?, ?)`, key, command, string(text))
	return s.explain(err)
}
