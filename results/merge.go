package results

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// ErrShards is wrapped by the error for shards that do not make one study.
var ErrShards = errors.New("the shards do not make one study")

// shard is a finished study in some database.
type shard struct {
	Study
	store *Store
	run   Run
}

// Merge copies the evidence and the models' answers of other databases, and joins
// their shards into one study, whose run it returns. If none holds a study, that
// run has no ID. It stores all or nothing, and neither the order of from nor
// merging again changes what it stores.
func (s *Store) Merge(ctx context.Context, from ...*Store) (Run, error) {
	// Reading s would wait for ever for the connection that writes it.
	if slices.Contains(from, s) {
		return Run{}, errors.New("a store cannot be merged into itself; open its file again")
	}
	var shards []shard
	for _, other := range from {
		found, err := other.shards(ctx)
		if err != nil {
			return Run{}, err
		}
		shards = append(shards, found...)
	}
	shards, err := complete(shards)
	if err != nil {
		return Run{}, err
	}
	var run Run
	err = s.transact(ctx, func(tx *sql.Tx) (err error) {
		for _, other := range from {
			if err := s.copyCaches(ctx, tx, other); err != nil {
				return err
			}
		}
		if len(shards) > 0 {
			run, err = s.join(ctx, tx, shards)
		}
		return err
	})
	return run, err
}

// shards returns the newest run of each shard of the newest sharded study; or
// else the newest whole study.
func (s *Store) shards(ctx context.Context) ([]shard, error) {
	runs, err := s.runsWhere(ctx, `status = ? AND id IN (SELECT run_id FROM studies JOIN (
		SELECT manifest, shards FROM studies JOIN runs r ON r.id = run_id WHERE r.status = ?
		ORDER BY shards > 1 DESC, r.started DESC, r.rowid DESC LIMIT 1) USING (manifest, shards))`, done, done)
	if err != nil {
		return nil, err
	}
	var shards []shard
	for _, run := range runs {
		next := shard{store: s}
		if next.run, _, err = s.Run(ctx, run.ID); err != nil {
			return nil, err
		}
		if next.Study, err = s.Study(ctx, run); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(shards, func(newer shard) bool { return newer.Shard == next.Shard }) {
			shards = append(shards, next)
		}
	}
	return shards, nil
}

// complete returns one run of each shard, in order, if they make one study.
func complete(shards []shard) ([]shard, error) {
	if len(shards) == 0 {
		return nil, nil
	}
	first := shards[0]
	for _, other := range shards {
		fields, err := differences(first.Study, other.Study)
		if err != nil {
			return nil, other.store.explain(err)
		}
		if len(fields) > 0 {
			return nil, fmt.Errorf("%w: %s and %s differ in %s; run every shard with the same lists, flags, image and denybench",
				ErrShards, first.store.path, other.store.path, strings.Join(fields, ", "))
		}
	}
	slices.SortFunc(shards, func(a, b shard) int { return cmp.Or(cmp.Compare(a.Shard, b.Shard), cmp.Compare(a.run.ID, b.run.ID)) })
	shards = slices.CompactFunc(shards, func(a, b shard) bool { return a.Shard == b.Shard })
	const mostNamed = 20
	var missing []string
	for i, rest := 1, shards; i <= first.Shards && len(missing) < mostNamed; i++ {
		if len(rest) > 0 && rest[0].Shard == i {
			rest = rest[1:]
		} else {
			missing = append(missing, fmt.Sprintf("%d/%d", i, first.Shards))
		}
	}
	if more := first.Shards - len(shards) - len(missing); more > 0 {
		missing = append(missing, fmt.Sprintf("and %d more", more))
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%w: missing shard %s; run each to its end, and name every database", ErrShards, strings.Join(missing, ", "))
	}
	return shards, nil
}

// differences names the fields in which two manifests differ.
func differences(a, b Study) ([]string, error) {
	x, y := map[string]any{"the number of shards": a.Shards}, map[string]any{"the number of shards": b.Shards}
	if err := errors.Join(json.Unmarshal([]byte(a.Manifest), &x), json.Unmarshal([]byte(b.Manifest), &y)); err != nil {
		return nil, err
	}
	all := maps.Clone(x)
	maps.Copy(all, y)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(field string) bool { return reflect.DeepEqual(x[field], y[field]) }), nil
}

// join stores the shards as one run. Its ID comes from theirs, which is what makes
// a second merge change nothing.
func (s *Store) join(ctx context.Context, tx *sql.Tx, shards []shard) (Run, error) {
	run, ids := shards[0].run, shards[0].run.ID
	for _, next := range shards[1:] {
		ids += next.run.ID
		run.Executed, run.Cached = run.Executed+next.run.Executed, run.Cached+next.run.Cached
		if next.run.Started.Before(run.Started) {
			run.Started = next.run.Started
		}
		if next.run.Finished.After(run.Finished) {
			run.Finished = next.run.Finished
		}
	}
	if sum := sha256.Sum256([]byte(ids)); len(shards) > 1 {
		run.ID = fmt.Sprintf("%x", sum[:4])
	}
	if merged, err := hasRun(ctx, tx, run.ID); merged || err != nil {
		return run, err
	}
	if err := saveRun(ctx, tx, run); err != nil {
		return run, err
	}
	if _, err := tx.ExecContext(ctx, insertStudy, run.ID, 1, 1, shards[0].Manifest); err != nil {
		return run, err
	}
	for _, from := range shards {
		err := from.store.StudyLists(ctx, from.run.ID, true, func(l StudyList) error {
			if !json.Valid([]byte(l.Summary)) {
				return damaged
			}
			_, err := tx.ExecContext(ctx, insertStudyList, run.ID, l.Path, l.Agent, l.Summary, l.Detail)
			return s.explain(err)
		})
		if err != nil {
			return run, err
		}
	}
	return run, nil
}

// copyCaches copies evidence and exchanges. Of two rows with one key it keeps the
// same one whichever came first.
func (s *Store) copyCaches(ctx context.Context, tx *sql.Tx, from *Store) error {
	err := from.each(ctx, func(rows *sql.Rows) error {
		var key, command, evidence string
		if err := rows.Scan(&key, &command, &evidence); err != nil {
			return err
		}
		if !json.Valid([]byte(evidence)) {
			return damaged
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO evidence VALUES (?, ?, ?)
			ON CONFLICT (key) DO UPDATE SET evidence = min(evidence, excluded.evidence)`, key, command, evidence)
		return s.explain(err)
	}, `SELECT key, command, evidence FROM evidence`)
	if err != nil {
		return err
	}
	return from.each(ctx, func(rows *sql.Rows) error {
		var key, model, saved, exchange string
		if err := rows.Scan(&key, &model, &saved, &exchange); err != nil {
			return err
		}
		if !json.Valid([]byte(exchange)) {
			return damaged
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO exchanges VALUES (?, ?, ?, ?)
			ON CONFLICT (key) DO UPDATE SET saved = excluded.saved, exchange = excluded.exchange
			WHERE (excluded.saved, excluded.exchange) < (saved, exchange)`, key, model, saved, exchange)
		return s.explain(err)
	}, `SELECT key, model, saved, exchange FROM exchanges`)
}
