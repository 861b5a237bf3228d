-- A job can run after others. Jobs and executions say which workflow or run they belong to, and a
-- run has the graph that it began with.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_runs (
    root_id           BIGINT      NOT NULL PRIMARY KEY,
    job_id            BIGINT      NOT NULL,
    listed_at         BIGINT      NOT NULL,
    scheduled_at      BIGINT      NOT NULL,
    last_scheduled_at BIGINT      NOT NULL,
    zone              VARCHAR(64) NOT NULL,
    confirmed_at      BIGINT      NOT NULL,
    in_backfill       BOOLEAN     NOT NULL,
    status            VARCHAR(16) NOT NULL,
    cancelled         BOOLEAN     NOT NULL,
    finished_at       BIGINT      NOT NULL,
    look_at           BIGINT      NOT NULL,
    steps             MEDIUMTEXT  NOT NULL,
    resumes           MEDIUMTEXT  NULL,
    KEY runs_job (job_id, listed_at),
    KEY runs_look (look_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_jobs' AND column_name = 'root_id'),
    'DO 0',
    'ALTER TABLE belfry_jobs ADD root_id BIGINT NOT NULL DEFAULT 0, ADD KEY jobs_root (root_id)');
PREPARE change_jobs FROM @change;
EXECUTE change_jobs;
DEALLOCATE PREPARE change_jobs;

-- These need no index, so no row of history is rewritten and no run pays for them.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_executions' AND column_name = 'root_id'),
    'DO 0',
    'ALTER TABLE belfry_executions ADD root_id BIGINT NOT NULL DEFAULT 0, ADD inherited MEDIUMTEXT NULL');
PREPARE change_executions FROM @change;
EXECUTE change_executions;
DEALLOCATE PREPARE change_executions;
