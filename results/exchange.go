package results

import "context"

// Exchange returns the JSON of the exchange with a model that was saved under
// key, and whether there was one.
func (s *Store) Exchange(ctx context.Context, key string) ([]byte, bool, error) {
	var text []byte
	found, err := s.row(ctx, `SELECT exchange FROM exchanges WHERE key = ?`, []any{key}, &text)
	return text, found, err
}

// SaveExchange commits one exchange with a model, replacing any under key. It
// does so even if ctx is cancelled: the answer has been paid for.
func (s *Store) SaveExchange(ctx context.Context, key, model string, exchange []byte) error {
	return s.exec(ctx, `INSERT OR REPLACE INTO exchanges (key, model, saved, exchange) VALUES (?, ?, datetime('now'), ?)`,
		key, model, string(exchange))
}
