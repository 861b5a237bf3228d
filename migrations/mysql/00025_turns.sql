-- An execution can wait for its job's lock. Its row in the queue then has a negative slot.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_queue' AND column_name = 'awaited'),
    'DO 0',
    'ALTER TABLE belfry_queue ADD awaited BOOLEAN NOT NULL DEFAULT 0, ADD replaced BOOLEAN NOT NULL DEFAULT 0, ADD backlog_id BIGINT NOT NULL DEFAULT 0');
PREPARE change_queue FROM @change;
EXECUTE change_queue;
DEALLOCATE PREPARE change_queue;
