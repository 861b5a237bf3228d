-- Backfills, and the missed due times that fire_all has yet to run. Their times become executions one by one.

-- +goose Up
CREATE TABLE belfry_catch_ups (
    job_id  INTEGER NOT NULL PRIMARY KEY,
    spans   TEXT    NOT NULL,
    stalled INTEGER NOT NULL
);

CREATE TABLE belfry_backfills (
    id           INTEGER NOT NULL PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    actor        TEXT    NOT NULL,
    from_at      INTEGER NOT NULL,
    to_at        INTEGER NOT NULL,
    which        TEXT    NOT NULL,
    at_once      INTEGER NOT NULL,
    schedule     TEXT    NOT NULL,
    total        INTEGER NOT NULL,
    enqueued     INTEGER NOT NULL,
    reached_at   INTEGER NOT NULL,
    succeeded    INTEGER NOT NULL,
    failed       INTEGER NOT NULL,
    skipped      INTEGER NOT NULL,
    cancelled    INTEGER NOT NULL,
    cancelled_by TEXT    NOT NULL,
    cancelled_at INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    finished_at  INTEGER NOT NULL
);
CREATE INDEX backfills_job ON belfry_backfills (job_id, id);
CREATE INDEX backfills_finished ON belfry_backfills (finished_at, job_id);

CREATE TABLE belfry_backfill_times (
    backfill_id INTEGER NOT NULL,
    page        INTEGER NOT NULL,
    times       TEXT    NOT NULL,
    PRIMARY KEY (backfill_id, page)
);
