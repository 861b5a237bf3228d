-- A group's limit lists what its jobs may use, each list as JSON.

-- +goose Up
CREATE TABLE belfry_group_limits (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    job_group    TEXT    NOT NULL,
    folded_group TEXT    NOT NULL,
    handlers     TEXT    NOT NULL,
    urls         TEXT    NOT NULL,
    secrets      TEXT    NOT NULL,
    agents       TEXT    NOT NULL,
    pools        TEXT    NOT NULL,
    version      INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    updated_at   INTEGER NOT NULL
);
CREATE UNIQUE INDEX group_limits_group ON belfry_group_limits (folded_group);
