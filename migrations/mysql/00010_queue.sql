-- The queue holds every unfinished execution, whether it waits or a node has taken it. It replaces
-- belfry_assignments, which the next migration drops so that this one can be run again.
-- Its indexed texts are binary, which is quicker to compare, and every run pays for that index.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_queue (
    job_id         BIGINT         NOT NULL,
    slot           BIGINT         NOT NULL DEFAULT 0,
    execution_id   BIGINT         NOT NULL,
    owner          VARBINARY(32)  NOT NULL,
    epoch          INT            NOT NULL DEFAULT 0,
    lane           TINYINT        NOT NULL DEFAULT 0,
    need           VARBINARY(160) NOT NULL,
    not_before     BIGINT         NOT NULL,
    policy         TEXT           NOT NULL,
    secrets        MEDIUMTEXT     NOT NULL DEFAULT (''),
    from_code      BOOLEAN        NOT NULL DEFAULT 0,
    is_manual      BOOLEAN        NOT NULL DEFAULT 0,
    sets_next_due  BOOLEAN        NOT NULL DEFAULT 0,
    cancelled      BOOLEAN        NOT NULL DEFAULT 0,
    has_slow_check BOOLEAN        NOT NULL DEFAULT 0,
    expected_at    BIGINT         NOT NULL,
    started_at     BIGINT         NOT NULL,
    waited         BIGINT         NOT NULL DEFAULT 0,
    losses         INT            NOT NULL DEFAULT 0,
    retries        INT            NOT NULL DEFAULT 0,
    PRIMARY KEY (job_id, slot),
    KEY queue_lines (owner, lane, need, not_before, job_id, slot)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO belfry_queue
SELECT a.job_id, a.slot, a.execution_id, a.owner, a.epoch, e.status = 'RETRYING', a.need, a.retry_at, a.policy, a.secrets,
       a.from_code, a.is_manual, a.paces, a.cancelled, FALSE, e.listed_at + a.lateness, e.started_at, 0, a.losses, a.retries
FROM belfry_assignments a JOIN belfry_executions e ON e.id = a.execution_id;

CREATE TABLE IF NOT EXISTS belfry_slow_checks (
    execution_id BIGINT NOT NULL PRIMARY KEY,
    job_id       BIGINT NOT NULL,
    slot         BIGINT NOT NULL,
    slow_at      BIGINT NOT NULL,
    KEY slow_checks_time (slow_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_refusals (
    job_id  BIGINT      NOT NULL,
    node_id VARCHAR(32) NOT NULL,
    cause   TEXT        NOT NULL,
    PRIMARY KEY (job_id, node_id),
    KEY refusals_node (node_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_marks' AND column_name = 'job_number'),
    'DO 0',
    'ALTER TABLE belfry_marks ADD job_number BIGINT NOT NULL DEFAULT 0, ADD catch_up_until BIGINT NOT NULL DEFAULT 0, ADD KEY marks_job_number (job_number)');
PREPARE change_marks FROM @change;
EXECUTE change_marks;
DEALLOCATE PREPARE change_marks;

-- The numbers start from the random low bits of the first job's id, so that two installations have different ones.
UPDATE belfry_marks JOIN (
    SELECT job_id, MIN(job_id) OVER () % 1048576 + ROW_NUMBER() OVER (ORDER BY job_id) AS job_number FROM belfry_marks
) AS numbered USING (job_id)
SET belfry_marks.job_number = numbered.job_number;

-- An insert can leave these out when they are empty, which spares the server parsing them. No row is rewritten.
ALTER TABLE belfry_executions
    ALTER manual_id SET DEFAULT 0, ALTER actor SET DEFAULT '', ALTER reason SET DEFAULT '', ALTER blocker_id SET DEFAULT 0,
    ALTER finished_at SET DEFAULT 0, ALTER progress_done SET DEFAULT 0, ALTER progress_total SET DEFAULT 0,
    ALTER unresponsive SET DEFAULT 0, ALTER mishap SET DEFAULT '';
