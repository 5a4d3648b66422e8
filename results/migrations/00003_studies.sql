-- +goose Up

-- No cascade: a run's row is replaced when it finishes, after these are written.
CREATE TABLE studies (
    run_id   TEXT PRIMARY KEY REFERENCES runs (id),
    shard    INTEGER NOT NULL,
    shards   INTEGER NOT NULL,
    manifest TEXT NOT NULL -- JSON, the same in every shard
);

CREATE TABLE study_lists (
    run_id  TEXT NOT NULL REFERENCES studies (run_id) ON DELETE CASCADE,
    path    TEXT NOT NULL,
    agent   TEXT NOT NULL,
    summary TEXT NOT NULL, -- JSON
    detail  BLOB,          -- JSON, gzipped
    PRIMARY KEY (run_id, path, agent)
);
