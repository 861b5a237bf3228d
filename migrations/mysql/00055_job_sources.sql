-- A job that was applied from a file remembers the file, and which of its versions the file gave.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_job_sources (
    job_id     BIGINT       NOT NULL PRIMARY KEY,
    file       VARCHAR(255) NOT NULL,
    version    INT          NOT NULL,
    enabled    BOOLEAN,
    applied_by VARCHAR(255) NOT NULL,
    applied_at BIGINT       NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
