-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_workers (
    id          VARCHAR(32)  NOT NULL PRIMARY KEY,
    token_id    BIGINT       NOT NULL,
    name        VARCHAR(128) NOT NULL,
    labels      TEXT         NOT NULL,
    handlers    MEDIUMTEXT   NOT NULL,
    concurrency INT          NOT NULL,
    started_at  BIGINT       NOT NULL,
    up_since    BIGINT       NOT NULL,
    heard_at    BIGINT       NOT NULL,
    alive_until BIGINT       NOT NULL,
    drained     BOOLEAN      NOT NULL,
    stopped     BOOLEAN      NOT NULL,
    KEY workers_token (token_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_worker_handlers (
    digest       CHAR(32)   NOT NULL PRIMARY KEY,
    announcement MEDIUMTEXT NOT NULL,
    served_since BIGINT     NOT NULL,
    announced_at BIGINT     NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_worker_attempts (
    execution_id BIGINT      NOT NULL,
    attempt      INT         NOT NULL,
    job_id       BIGINT      NOT NULL,
    slot         BIGINT      NOT NULL,
    worker_id    VARCHAR(32) NOT NULL,
    epoch        INT         NOT NULL,
    given_at     BIGINT      NOT NULL,
    timeout_at   BIGINT      NOT NULL,
    lease_until  BIGINT      NOT NULL,
    secrets      MEDIUMTEXT  NOT NULL,
    confirmed    BOOLEAN     NOT NULL DEFAULT 0,
    lost         BOOLEAN     NOT NULL DEFAULT 0,
    told_at      BIGINT      NOT NULL DEFAULT 0,
    last_line    BIGINT      NOT NULL DEFAULT 0,
    log_bytes    BIGINT      NOT NULL DEFAULT 0,
    tail_from    BIGINT      NOT NULL DEFAULT 0,
    lines_cut    BIGINT      NOT NULL DEFAULT 0,
    PRIMARY KEY (execution_id, attempt)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
