-- The jobs that may have a credential in the clear, in themselves, their versions or their history.
-- The leader goes through them once it has a key. Any job from before this table may.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_unsealed (
    job_id    BIGINT NOT NULL PRIMARY KEY,
    listing   BIGINT NOT NULL,
    listed_at BIGINT NOT NULL,
    manual_id BIGINT NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
INSERT IGNORE INTO belfry_unsealed (job_id, listing, listed_at, manual_id) SELECT id, 0, 0, 0 FROM belfry_jobs;
