package results

import (
	"context"
	"sync"
	"time"
)

// patience is how long another process may keep the database locked.
const patience = 30 * time.Second

// wait is the time that a store has spent locked out. Its callers share it, or
// each in the queue would wait as long again.
type wait struct {
	patience time.Duration
	notify   func()

	mu sync.Mutex
	// Every attempt to take the lock from first to last has failed.
	first, last time.Time
}

// failed notes an attempt that began at start, and returns the wait so far.
func (w *wait) failed(start time.Time) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if start.Sub(w.last) > time.Second {
		w.first = start
	}
	w.last = time.Now()
	return w.last.Sub(w.first)
}

func (w *wait) end() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last = time.Time{}
}

// patiently repeats try while the database is locked, and explains its error.
// SQLite's own wait could be neither announced nor interrupted.
func (s *Store) patiently(ctx context.Context, try func() error) error {
	for again := false; ; again = true {
		start := time.Now()
		err := try()
		if again && err == nil {
			s.wait.end()
		}
		if explained(err) || faultOf(err) != locked {
			return s.explain(err)
		}
		switch waited := s.wait.failed(start); {
		case ctx.Err() != nil:
			return ctx.Err()
		case waited > s.wait.patience:
			return s.explain(err)
		case waited > time.Second/2 && s.wait.notify != nil:
			s.wait.notify()
		}
		time.Sleep(20 * time.Millisecond) // For some locks SQLite does not wait at all.
	}
}
