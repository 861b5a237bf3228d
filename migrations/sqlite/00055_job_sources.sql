-- A job that was applied from a file remembers the file, and which of its versions the file gave.

-- +goose Up
CREATE TABLE belfry_job_sources (
    job_id     INTEGER NOT NULL PRIMARY KEY,
    file       TEXT    NOT NULL,
    version    INTEGER NOT NULL,
    enabled    BOOLEAN,
    applied_by TEXT    NOT NULL,
    applied_at INTEGER NOT NULL
);
