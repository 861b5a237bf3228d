-- A version keeps the secrets that its job had. The first release kept only the present ones, which
-- are also those of every version since the last edit whose note says that it changed them.

-- +goose Up
ALTER TABLE belfry_job_versions ADD secrets TEXT NOT NULL DEFAULT '';
ALTER TABLE belfry_job_versions ADD keeps_secrets INTEGER NOT NULL DEFAULT 0;

UPDATE belfry_job_versions SET secrets = j.secrets, keeps_secrets = TRUE
FROM belfry_jobs j
JOIN (
    SELECT job_id, MAX(CASE WHEN action IN ('edit', 'restore') AND note LIKE '%secrets' THEN number ELSE 0 END) AS number
    FROM belfry_job_versions GROUP BY job_id
) AS last_changed ON last_changed.job_id = j.id
WHERE belfry_job_versions.job_id = j.id AND belfry_job_versions.number >= last_changed.number;
