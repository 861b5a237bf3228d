-- An execution that fans out has a row in belfry_fan_outs, and one in belfry_parts for each part. A part's
-- id is negative, and stands for an execution's in the queue, in attempts and in log lines.

-- +goose Up
CREATE TABLE belfry_fan_outs (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    total        INTEGER NOT NULL,
    ended        INTEGER NOT NULL,
    parallel     INTEGER NOT NULL,
    resumes      INTEGER NOT NULL,
    next_index   INTEGER NOT NULL
);

CREATE TABLE belfry_parts (
    id                 INTEGER NOT NULL PRIMARY KEY,
    execution_id       INTEGER NOT NULL,
    number             INTEGER NOT NULL,
    total              INTEGER NOT NULL,
    item               TEXT    NOT NULL,
    pin                TEXT    NOT NULL DEFAULT '',
    status             TEXT    NOT NULL,
    started_at         INTEGER NOT NULL DEFAULT 0,
    finished_at        INTEGER NOT NULL DEFAULT 0,
    node               TEXT    NOT NULL DEFAULT '',
    attempt            INTEGER NOT NULL DEFAULT 0,
    attempt_started_at INTEGER NOT NULL DEFAULT 0,
    progress_done      INTEGER NOT NULL DEFAULT 0,
    progress_total     INTEGER NOT NULL DEFAULT 0,
    unresponsive       INTEGER NOT NULL DEFAULT 0,
    summary            TEXT    NOT NULL,
    result             TEXT    NOT NULL
);
CREATE UNIQUE INDEX parts_number ON belfry_parts (execution_id, number);
CREATE INDEX parts_status ON belfry_parts (execution_id, status, number);
