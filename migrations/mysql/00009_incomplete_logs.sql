-- An attempt has a row here while some of its log lines are not stored although it has ended.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_incomplete_logs (
    execution_id BIGINT NOT NULL,
    attempt      INT    NOT NULL,
    PRIMARY KEY (execution_id, attempt)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
