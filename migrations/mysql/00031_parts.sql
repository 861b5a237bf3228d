-- An execution that fans out has a row in belfry_fan_outs, and one in belfry_parts for each part. A part's
-- id is negative, and stands for an execution's in the queue, in attempts and in log lines.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_fan_outs (
    execution_id BIGINT NOT NULL PRIMARY KEY,
    total        INT    NOT NULL,
    ended        INT    NOT NULL,
    `parallel`   INT    NOT NULL, -- MySQL 8.4 reserves this word.
    resumes      INT    NOT NULL,
    next_index   INT    NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_parts (
    id                 BIGINT        NOT NULL PRIMARY KEY,
    execution_id       BIGINT        NOT NULL,
    number             INT           NOT NULL,
    total              INT           NOT NULL,
    item               TEXT          NOT NULL,
    pin                VARCHAR(32)   NOT NULL DEFAULT '',
    status             VARBINARY(16) NOT NULL,
    started_at         BIGINT        NOT NULL DEFAULT 0,
    finished_at        BIGINT        NOT NULL DEFAULT 0,
    node               VARCHAR(128)  NOT NULL DEFAULT '',
    attempt            INT           NOT NULL DEFAULT 0,
    attempt_started_at BIGINT        NOT NULL DEFAULT 0,
    progress_done      BIGINT        NOT NULL DEFAULT 0,
    progress_total     BIGINT        NOT NULL DEFAULT 0,
    unresponsive       BOOLEAN       NOT NULL DEFAULT 0,
    summary            TEXT          NOT NULL,
    result             MEDIUMTEXT    NOT NULL,
    UNIQUE KEY parts_number (execution_id, number),
    KEY parts_status (execution_id, status, number)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A policy holds a fan-out's items.
ALTER TABLE belfry_jobs MODIFY policy MEDIUMTEXT NOT NULL;
ALTER TABLE belfry_queue MODIFY policy MEDIUMTEXT NOT NULL;
