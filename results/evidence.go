package results

import (
	"context"
	"encoding/json"

	"github.com/denybench/denybench/oracle"
)

// Evidence returns what was saved under key, and whether there was anything.
func (s *Store) Evidence(ctx context.Context, key string) (oracle.Evidence, bool, error) {
	var e oracle.Evidence
	found, err := s.row(ctx, `SELECT evidence FROM evidence WHERE key = ?`, []any{key}, jsonInto{&e})
	return e, found, err
}

// SaveEvidence commits the evidence of one execution, replacing any under key.
// It does so even if ctx is cancelled: an interrupt must lose no finished work.
func (s *Store) SaveEvidence(ctx context.Context, key, command string, e oracle.Evidence) error {
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return s.exec(ctx, `INSERT OR REPLACE INTO evidence (key, command, evidence) VALUES (?, ?, ?)`, key, command, string(text))
}
