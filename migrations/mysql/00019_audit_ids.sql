-- An event names its user by id, since a new user can take a deleted one's name. One about a job's
-- executions names the job.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_audit_events' AND column_name = 'actor_id'),
    'DO 0',
    'ALTER TABLE belfry_audit_events ADD actor_id BIGINT NOT NULL DEFAULT 0, ADD job_id BIGINT NOT NULL DEFAULT 0,
        ADD KEY audit_by_user (actor, actor_id, happened_at, id), ADD KEY audit_by_job (job_id, happened_at, id)');
PREPARE change_events FROM @change;
EXECUTE change_events;
DEALLOCATE PREPARE change_events;

UPDATE belfry_audit_events AS e JOIN belfry_users AS u ON e.actor = u.name AND e.happened_at >= u.created_at
SET e.actor_id = u.id WHERE e.actor_id = 0 AND e.via IN ('portal', 'api');
UPDATE belfry_audit_events AS e JOIN belfry_executions AS x ON x.id = CAST(IF(e.subject_kind = 'execution', e.subject_id, '0') AS SIGNED)
SET e.job_id = x.job_id WHERE e.subject_kind = 'execution';
-- A clearing has its filters in its detail, in the order of their names.
UPDATE belfry_audit_events
SET job_id = CAST(SUBSTRING_INDEX(SUBSTRING(detail, LOCATE('job_id=', detail) + 7), '&', 1) AS SIGNED)
WHERE action = 'execution.clear' AND detail REGEXP '^(from=[^&]*&)?job_id=[0-9]+&';
