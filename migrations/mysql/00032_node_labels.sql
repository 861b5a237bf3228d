-- A node has labels, as a JSON object.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_nodes' AND column_name = 'labels'),
    'DO 0',
    'ALTER TABLE belfry_nodes ADD labels TEXT NULL');
PREPARE change_nodes FROM @change;
EXECUTE change_nodes;
DEALLOCATE PREPARE change_nodes;
