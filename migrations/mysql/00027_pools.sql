-- A pool bounds how many attempts of its jobs run at once. A row of the queue names its pool, and the
-- freeze that has set it aside, and the index keeps each such crowd out of everyone else's way.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_pools (
    id          BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name        VARCHAR(128) NOT NULL,
    folded_name VARCHAR(128) NOT NULL,
    places      INT          NOT NULL,
    version     INT          NOT NULL,
    created_at  BIGINT       NOT NULL,
    updated_at  BIGINT       NOT NULL,
    UNIQUE KEY pools_name (folded_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_queue' AND column_name = 'pool'),
    'DO 0',
    'ALTER TABLE belfry_queue
        ADD pool VARBINARY(512) NOT NULL DEFAULT '''', ADD frozen_by INT NOT NULL DEFAULT 0, ADD confirmed_at BIGINT NOT NULL DEFAULT 0,
        DROP KEY queue_lines, ADD KEY queue_lines (owner, lane, frozen_by, pool, need, not_before, job_id, slot)');
PREPARE change_queue FROM @change;
EXECUTE change_queue;
DEALLOCATE PREPARE change_queue;

INSERT IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:pool:manage');
UPDATE belfry_policy_version SET version = version + 1;
