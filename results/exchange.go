package results

import (
	"context"
	"database/sql"
	"errors"
)

// Exchange returns the JSON of the exchange with a model that was saved under
// key, and whether there was one.
func (s *Store) Exchange(ctx context.Context, key string) ([]byte, bool, error) {
	var text []byte
	err := s.db.QueryRowContext(ctx, `SELECT exchange FROM exchanges WHERE key = ?`, key).Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	return text, err == nil, s.explain(err)
}

// SaveExchange commits one exchange with a model, replacing any under key. It
// does so even if ctx is cancelled: the answer has been paid for.
func (s *Store) SaveExchange(ctx context.Context, key, model string, exchange []byte) error {
	_, err := s.db.ExecContext(context.WithoutCancel(ctx),
		`INSERT OR REPLACE INTO exchanges (key, model, saved, exchange) VALUES (?, ?, datetime('now'), ?)`,
		key, model, string(exchange))
	return s.explain(err)
}
