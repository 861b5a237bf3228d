-- A task is an execution with no job. Where an execution names its job, a task names its kind: one
-- group's tasks of one handler.

-- +goose Up
CREATE TABLE belfry_task_kinds (
    id           INTEGER NOT NULL PRIMARY KEY,
    job_group    TEXT    NOT NULL,
    folded_group TEXT    NOT NULL,
    handler      TEXT    NOT NULL
);

CREATE TABLE belfry_tasks (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    kind_id      INTEGER NOT NULL,
    task_key     TEXT    NOT NULL,
    policy       TEXT    NOT NULL,
    pool_id      INTEGER NOT NULL,
    secrets      TEXT    NOT NULL
);
CREATE INDEX tasks_key ON belfry_tasks (task_key, kind_id);

CREATE TABLE belfry_task_keys (
    kind_id      INTEGER NOT NULL,
    task_key     TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    holds_for    INTEGER NOT NULL,
    ended_at     INTEGER NOT NULL,
    check_at     INTEGER NOT NULL,
    PRIMARY KEY (kind_id, task_key)
);
CREATE INDEX task_keys_check ON belfry_task_keys (check_at);

-- No application shares a transaction with the embedded database, so this table stays empty.
CREATE TABLE belfry_task_arrivals (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    task_key     TEXT    NULL,
    arrived_at   INTEGER NOT NULL,
    secrets      TEXT    NOT NULL,
    task         TEXT    NOT NULL
);
CREATE INDEX task_arrivals_key ON belfry_task_arrivals (task_key);

CREATE TABLE belfry_task_ids (
    id         INTEGER NOT NULL PRIMARY KEY,
    last_block INTEGER NOT NULL
);
INSERT INTO belfry_task_ids (id, last_block) VALUES (1, 0);
