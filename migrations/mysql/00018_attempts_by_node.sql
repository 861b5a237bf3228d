-- History can be filtered by a node that an execution has moved on from.

-- +goose Up
-- MySQL has no CREATE INDEX IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.statistics
            WHERE table_schema = DATABASE() AND table_name = 'belfry_attempts' AND index_name = 'attempts_node'),
    'DO 0',
    'ALTER TABLE belfry_attempts ADD KEY attempts_node (node, execution_id)');
PREPARE change_attempts FROM @change;
EXECUTE change_attempts;
DEALLOCATE PREPARE change_attempts;
