-- xxl-job's executors, and the runs that were sent to them. A run's row lets any node take its callback, or follow it on.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_executors (
    app           VARCHAR(128) NOT NULL,
    address       VARCHAR(255) NOT NULL,
    names_app     BOOLEAN      NOT NULL,
    handlers      TEXT         NOT NULL,
    registered_at BIGINT       NOT NULL,
    seen_at       BIGINT       NOT NULL,
    PRIMARY KEY (app, address)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_executor_runs (
    log_id       BIGINT       NOT NULL PRIMARY KEY,
    execution_id BIGINT       NOT NULL,
    attempt      INT          NOT NULL,
    ordinal      INT          NOT NULL,
    app          VARCHAR(128) NOT NULL,
    address      VARCHAR(255) NOT NULL,
    names_app    BOOLEAN      NOT NULL,
    job_key      INT          NOT NULL,
    held_key     INT          NULL,
    sent_at      BIGINT       NOT NULL,
    deadline     BIGINT       NOT NULL,
    ending       VARCHAR(16)  NOT NULL,
    message      MEDIUMTEXT   NOT NULL,
    ended_at     BIGINT       NOT NULL,
    to_kill      BOOLEAN      NOT NULL,
    UNIQUE KEY executor_runs_execution (execution_id, ordinal),
    UNIQUE KEY executor_runs_held (address, held_key)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
