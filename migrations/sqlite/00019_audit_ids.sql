-- An event names its user by id, since a new user can take a deleted one's name. One about a job's
-- executions names the job.

-- +goose Up
ALTER TABLE belfry_audit_events ADD actor_id INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_audit_events ADD job_id INTEGER NOT NULL DEFAULT 0;
CREATE INDEX belfry_audit_by_user ON belfry_audit_events (actor, actor_id, happened_at, id);
CREATE INDEX belfry_audit_by_job ON belfry_audit_events (job_id, happened_at, id);

UPDATE belfry_audit_events SET actor_id = belfry_users.id FROM belfry_users
WHERE actor = belfry_users.name AND happened_at >= belfry_users.created_at AND via IN ('portal', 'api');
UPDATE belfry_audit_events SET job_id = belfry_executions.job_id FROM belfry_executions
WHERE subject_kind = 'execution' AND belfry_executions.id = CAST(subject_id AS INTEGER);
-- A clearing has its filters in its detail, in the order of their names.
UPDATE belfry_audit_events SET job_id = CAST(substr(detail, instr(detail, 'job_id=') + 7) AS INTEGER)
WHERE action = 'execution.clear' AND (detail GLOB 'job_id=*' OR detail GLOB 'from=????-??-??T??:??:??Z&job_id=*');
