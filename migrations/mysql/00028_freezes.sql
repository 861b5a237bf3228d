-- A freeze holds some groups' jobs for a period. The freezes' revision is in the row that every
-- transaction reads anyway, so that a node finds out about a change before it starts anything.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_freezes (
    id            INT          NOT NULL AUTO_INCREMENT PRIMARY KEY,
    job_groups    MEDIUMTEXT   NOT NULL,
    folded_groups MEDIUMTEXT   NOT NULL,
    starts_at     BIGINT       NOT NULL,
    ends_at       BIGINT       NOT NULL,
    reason        TEXT         NOT NULL,
    deleted       BOOLEAN      NOT NULL,
    version       INT          NOT NULL,
    created_by    VARCHAR(255) NOT NULL,
    created_at    BIGINT       NOT NULL,
    updated_at    BIGINT       NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_installation' AND column_name = 'freeze_revision'),
    'DO 0',
    'ALTER TABLE belfry_installation ADD freeze_revision BIGINT NOT NULL DEFAULT 0');
PREPARE change_installation FROM @change;
EXECUTE change_installation;
DEALLOCATE PREPARE change_installation;
