-- xxl-job's executors, and the runs that were sent to them. A run's row lets any node take its callback, or follow it on.

-- +goose Up
CREATE TABLE belfry_executors (
    app           TEXT    NOT NULL,
    address       TEXT    NOT NULL,
    names_app     INTEGER NOT NULL,
    handlers      TEXT    NOT NULL,
    registered_at INTEGER NOT NULL,
    seen_at       INTEGER NOT NULL,
    PRIMARY KEY (app, address)
);

CREATE TABLE belfry_executor_runs (
    log_id       INTEGER NOT NULL PRIMARY KEY,
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    ordinal      INTEGER NOT NULL,
    app          TEXT    NOT NULL,
    address      TEXT    NOT NULL,
    names_app    INTEGER NOT NULL,
    job_key      INTEGER NOT NULL,
    held_key     INTEGER,
    sent_at      INTEGER NOT NULL,
    deadline     INTEGER NOT NULL,
    ending       TEXT    NOT NULL,
    message      TEXT    NOT NULL,
    ended_at     INTEGER NOT NULL,
    to_kill      INTEGER NOT NULL
);
CREATE UNIQUE INDEX executor_runs_execution ON belfry_executor_runs (execution_id, ordinal);
CREATE UNIQUE INDEX executor_runs_held ON belfry_executor_runs (address, held_key);
