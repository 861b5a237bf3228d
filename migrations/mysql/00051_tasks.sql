-- A task is an execution with no job. Where an execution names its job, a task names its kind: one
-- group's tasks of one handler. Keys are binary, so that letter case and spaces count as they do in SQLite.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_task_kinds (
    id           BIGINT       NOT NULL PRIMARY KEY,
    job_group    VARCHAR(128) NOT NULL,
    folded_group VARCHAR(128) NOT NULL,
    handler      VARCHAR(128) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_tasks (
    execution_id BIGINT         NOT NULL PRIMARY KEY,
    kind_id      BIGINT         NOT NULL,
    task_key     VARBINARY(255) NOT NULL,
    policy       TEXT           NOT NULL,
    pool_id      BIGINT         NOT NULL,
    secrets      MEDIUMTEXT     NOT NULL,
    KEY tasks_key (task_key, kind_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_task_keys (
    kind_id      BIGINT         NOT NULL,
    task_key     VARBINARY(255) NOT NULL,
    execution_id BIGINT         NOT NULL,
    holds_for    BIGINT         NOT NULL,
    ended_at     BIGINT         NOT NULL,
    check_at     BIGINT         NOT NULL,
    PRIMARY KEY (kind_id, task_key),
    KEY task_keys_check (check_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Applications insert here, in their own transactions. No two rows can conflict, so none waits for another.
CREATE TABLE IF NOT EXISTS belfry_task_arrivals (
    execution_id BIGINT         NOT NULL PRIMARY KEY,
    task_key     VARBINARY(255) NULL,
    arrived_at   BIGINT         NOT NULL,
    secrets      MEDIUMBLOB     NOT NULL,
    task         MEDIUMBLOB     NOT NULL,
    KEY task_arrivals_key (task_key)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_task_ids (
    id         INT    NOT NULL PRIMARY KEY,
    last_block BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
INSERT IGNORE INTO belfry_task_ids (id, last_block) VALUES (1, 0);
