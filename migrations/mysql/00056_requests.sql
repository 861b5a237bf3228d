-- What a request with an idempotency key started, so that the same request starts nothing when it comes again.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_requests (
    digest     CHAR(64) NOT NULL PRIMARY KEY,
    started_id BIGINT   NOT NULL,
    created_at BIGINT   NOT NULL,
    KEY requests_created (created_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
