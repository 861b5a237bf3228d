-- The queue holds every unfinished execution, whether it waits or a node has taken it. It replaces
-- belfry_assignments, which the next migration drops.

-- +goose Up
CREATE TABLE belfry_queue (
    job_id         INTEGER NOT NULL,
    slot           INTEGER NOT NULL,
    execution_id   INTEGER NOT NULL,
    owner          TEXT    NOT NULL,
    epoch          INTEGER NOT NULL,
    lane           INTEGER NOT NULL,
    need           TEXT    NOT NULL,
    not_before     INTEGER NOT NULL,
    policy         TEXT    NOT NULL,
    secrets        TEXT    NOT NULL,
    from_code      INTEGER NOT NULL,
    is_manual      INTEGER NOT NULL,
    sets_next_due  INTEGER NOT NULL,
    cancelled      INTEGER NOT NULL,
    has_slow_check INTEGER NOT NULL,
    expected_at    INTEGER NOT NULL,
    started_at     INTEGER NOT NULL,
    waited         INTEGER NOT NULL,
    losses         INTEGER NOT NULL,
    retries        INTEGER NOT NULL,
    PRIMARY KEY (job_id, slot)
) WITHOUT ROWID;
CREATE INDEX queue_lines ON belfry_queue (owner, lane, need, not_before, job_id, slot);

INSERT INTO belfry_queue
SELECT a.job_id, a.slot, a.execution_id, a.owner, a.epoch, e.status = 'RETRYING', a.need, a.retry_at, a.policy, a.secrets,
       a.from_code, a.is_manual, a.paces, a.cancelled, FALSE, e.listed_at + a.lateness, e.started_at, 0, a.losses, a.retries
FROM belfry_assignments a JOIN belfry_executions e ON e.id = a.execution_id;

CREATE TABLE belfry_slow_checks (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    job_id       INTEGER NOT NULL,
    slot         INTEGER NOT NULL,
    slow_at      INTEGER NOT NULL
);
CREATE INDEX slow_checks_time ON belfry_slow_checks (slow_at);

CREATE TABLE belfry_refusals (
    job_id  INTEGER NOT NULL,
    node_id TEXT    NOT NULL,
    cause   TEXT    NOT NULL,
    PRIMARY KEY (job_id, node_id)
) WITHOUT ROWID;
CREATE INDEX refusals_node ON belfry_refusals (node_id);

ALTER TABLE belfry_marks ADD job_number INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_marks ADD catch_up_until INTEGER NOT NULL DEFAULT 0;

-- The numbers start from the random low bits of the first job's id, so that two installations have different ones.
UPDATE belfry_marks SET job_number = numbered.job_number
FROM (SELECT job_id, MIN(job_id) OVER () % 1048576 + ROW_NUMBER() OVER (ORDER BY job_id) AS job_number FROM belfry_marks) AS numbered
WHERE belfry_marks.job_id = numbered.job_id;
CREATE INDEX marks_job_number ON belfry_marks (job_number);
