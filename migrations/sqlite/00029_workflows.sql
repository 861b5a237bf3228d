-- A job can run after others. Jobs and executions say which workflow or run they belong to, and a
-- run has the graph that it began with.

-- +goose Up
CREATE TABLE belfry_runs (
    root_id           INTEGER NOT NULL PRIMARY KEY,
    job_id            INTEGER NOT NULL,
    listed_at         INTEGER NOT NULL,
    scheduled_at      INTEGER NOT NULL,
    last_scheduled_at INTEGER NOT NULL,
    zone              TEXT    NOT NULL,
    confirmed_at      INTEGER NOT NULL,
    in_backfill       INTEGER NOT NULL,
    status            TEXT    NOT NULL,
    cancelled         INTEGER NOT NULL,
    finished_at       INTEGER NOT NULL,
    look_at           INTEGER NOT NULL,
    steps             TEXT    NOT NULL,
    resumes           TEXT
);
CREATE INDEX runs_job ON belfry_runs (job_id, listed_at);
CREATE INDEX runs_look ON belfry_runs (look_at);

ALTER TABLE belfry_jobs ADD root_id INTEGER NOT NULL DEFAULT 0;
CREATE INDEX jobs_root ON belfry_jobs (root_id);

ALTER TABLE belfry_executions ADD root_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_executions ADD inherited TEXT;
