package results

import (
	"context"
	"database/sql"
	"fmt"
)

// Study is what a run of kind "study" holds besides its lists.
type Study struct {
	// Shard is from 1 to Shards. A whole study is shard 1 of 1.
	Shard, Shards int
	// Manifest is a JSON object. Shards of one study have equal ones.
	Manifest string
}

// StudyList is one list of a study. The store reads neither Summary nor Detail.
type StudyList struct {
	Path, Agent string
	Summary     string
	Detail      []byte
}

const (
	insertStudy     = `INSERT INTO studies VALUES (?, ?, ?, ?)`
	insertStudyList = `INSERT INTO study_lists VALUES (?, ?, ?, ?, ?)`
)

// SaveStudy makes a run that has begun a study.
func (s *Store) SaveStudy(ctx context.Context, runID string, study Study) error {
	return s.exec(ctx, insertStudy, runID, study.Shard, study.Shards, study.Manifest)
}

// SaveStudyList adds a list to a study.
func (s *Store) SaveStudyList(ctx context.Context, runID string, l StudyList) error {
	return s.exec(ctx, insertStudyList, runID, l.Path, l.Agent, l.Summary, l.Detail)
}

// Study returns what SaveStudy stored. A study that is not done is refused with
// ErrNoRun, since some of its lists are missing.
func (s *Store) Study(ctx context.Context, run Run) (Study, error) {
	var study Study
	if run.Status != done {
		return study, fmt.Errorf("%w: study %s is %s, so it has no rates; run it again", ErrNoRun, run.ID, run.Status)
	}
	found, err := s.row(ctx, `SELECT shard, shards, manifest FROM studies WHERE run_id = ?`, []any{run.ID},
		&study.Shard, &study.Shards, &study.Manifest)
	if err == nil && !found {
		err = fmt.Errorf("%w: run %s is not a study", ErrNoRun, run.ID)
	}
	return study, err
}

// StudyLists hands use each list of a study, in the order of paths, with its Detail
// if asked. use must not call the store.
func (s *Store) StudyLists(ctx context.Context, runID string, detail bool, use func(StudyList) error) error {
	return s.each(ctx, func(rows *sql.Rows) error {
		var l StudyList
		if err := rows.Scan(&l.Path, &l.Agent, &l.Summary, &l.Detail); err != nil {
			return err
		}
		return use(l)
	}, `SELECT path, agent, summary, iif(?, detail, NULL) FROM study_lists WHERE run_id = ? ORDER BY path, agent`, detail, runID)
}
