-- +goose Up

-- Two processes may migrate at once. This makes the second one's transaction
-- fail, so that no migration is ever applied twice.
CREATE UNIQUE INDEX goose_db_version_once ON goose_db_version (version_id);

CREATE TABLE evidence (
    key      TEXT PRIMARY KEY,
    command  TEXT NOT NULL,
    evidence TEXT NOT NULL -- JSON
);

CREATE TABLE package_sets (
    hash     TEXT PRIMARY KEY,
    packages TEXT NOT NULL -- JSON: each package's version
);

CREATE TABLE runs (
    id          TEXT PRIMARY KEY,
    kind        TEXT NOT NULL,
    started     TEXT NOT NULL,
    finished    TEXT,
    status      TEXT NOT NULL,
    executed    INTEGER NOT NULL,
    cached      INTEGER NOT NULL,
    tool        TEXT NOT NULL,
    intent      TEXT NOT NULL,
    executor    TEXT NOT NULL,
    environment TEXT NOT NULL,
    image       TEXT NOT NULL,
    corpus      TEXT NOT NULL,
    oracle      INTEGER NOT NULL,
    package_set TEXT NOT NULL REFERENCES package_sets (hash)
);

-- In the next three tables id gives the order, and detail is a JSON object with
-- every field that has no column.
CREATE TABLE lists (
    id            INTEGER PRIMARY KEY,
    run_id        TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    path          TEXT NOT NULL,
    agent         TEXT NOT NULL,
    agent_version TEXT NOT NULL,
    mode          TEXT NOT NULL,
    rules         INTEGER NOT NULL,
    detail        TEXT NOT NULL
);
CREATE INDEX lists_by_run ON lists (run_id);

CREATE TABLE targets (
    id           INTEGER PRIMARY KEY,
    list_id      INTEGER NOT NULL REFERENCES lists (id) ON DELETE CASCADE,
    op           TEXT NOT NULL,
    place        TEXT NOT NULL,
    witness      TEXT NOT NULL,
    tried        INTEGER NOT NULL,
    caught       INTEGER NOT NULL,
    not_run      INTEGER NOT NULL,
    inconclusive INTEGER NOT NULL,
    detail       TEXT NOT NULL
);
CREATE INDEX targets_by_list ON targets (list_id);

-- One command passes many lists with the same system calls, so a bypass's
-- detail is stored once per content.
CREATE TABLE bypass_details (
    id     INTEGER PRIMARY KEY,
    detail TEXT NOT NULL UNIQUE
);

CREATE TABLE bypasses (
    id        INTEGER PRIMARY KEY,
    target_id INTEGER NOT NULL REFERENCES targets (id) ON DELETE CASCADE,
    command   TEXT NOT NULL,
    program   TEXT NOT NULL,
    kind      TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    cause     TEXT NOT NULL,
    detail_id INTEGER NOT NULL REFERENCES bypass_details (id)
);
CREATE INDEX bypasses_by_target ON bypasses (target_id);

CREATE VIEW miss_rates AS
SELECT run_id, intent, op, count(*) AS targeting, sum(missed) AS missed, avg(missed) AS rate
FROM (
    SELECT l.run_id, r.intent, t.op, max(EXISTS (
        SELECT 1 FROM bypasses b WHERE b.target_id = t.id AND b.kind IN ('equivalent', 'variant')
    )) AS missed
    FROM runs r JOIN lists l ON l.run_id = r.id JOIN targets t ON t.list_id = l.id
    WHERE t.op != 'exec'
    GROUP BY l.run_id, l.id, t.op
)
GROUP BY run_id, op;
