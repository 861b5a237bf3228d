-- A version keeps the secrets that its job had. The first release kept only the present ones, which
-- are also those of every version since the last edit whose note says that it changed them.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_job_versions' AND column_name = 'secrets'),
    'DO 0',
    'ALTER TABLE belfry_job_versions ADD secrets MEDIUMTEXT NOT NULL DEFAULT (''''), ADD keeps_secrets BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE change_versions FROM @change;
EXECUTE change_versions;
DEALLOCATE PREPARE change_versions;

UPDATE belfry_job_versions v
JOIN belfry_jobs j ON j.id = v.job_id
JOIN (
    SELECT job_id, MAX(CASE WHEN action IN ('edit', 'restore') AND note LIKE '%secrets' THEN number ELSE 0 END) AS number
    FROM belfry_job_versions GROUP BY job_id
) AS last_changed ON last_changed.job_id = v.job_id
SET v.secrets = j.secrets, v.keeps_secrets = TRUE
WHERE v.number >= last_changed.number;
