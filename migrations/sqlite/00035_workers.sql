-- +goose Up
CREATE TABLE belfry_workers (
    id          TEXT    NOT NULL PRIMARY KEY,
    token_id    INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    labels      TEXT    NOT NULL,
    handlers    TEXT    NOT NULL,
    concurrency INTEGER NOT NULL,
    started_at  INTEGER NOT NULL,
    up_since    INTEGER NOT NULL,
    heard_at    INTEGER NOT NULL,
    alive_until INTEGER NOT NULL,
    drained     INTEGER NOT NULL,
    stopped     INTEGER NOT NULL
);
CREATE INDEX workers_token ON belfry_workers (token_id);

CREATE TABLE belfry_worker_handlers (
    digest       TEXT    NOT NULL PRIMARY KEY,
    announcement TEXT    NOT NULL,
    served_since INTEGER NOT NULL,
    announced_at INTEGER NOT NULL
);

CREATE TABLE belfry_worker_attempts (
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    job_id       INTEGER NOT NULL,
    slot         INTEGER NOT NULL,
    worker_id    TEXT    NOT NULL,
    epoch        INTEGER NOT NULL,
    given_at     INTEGER NOT NULL,
    timeout_at   INTEGER NOT NULL,
    lease_until  INTEGER NOT NULL,
    secrets      TEXT    NOT NULL,
    confirmed    INTEGER NOT NULL DEFAULT 0,
    lost         INTEGER NOT NULL DEFAULT 0,
    told_at      INTEGER NOT NULL DEFAULT 0,
    last_line    INTEGER NOT NULL DEFAULT 0,
    log_bytes    INTEGER NOT NULL DEFAULT 0,
    tail_from    INTEGER NOT NULL DEFAULT 0,
    lines_cut    INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (execution_id, attempt)
);
