-- An alert names the owner that its job had.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_alerts' AND column_name = 'job_owner'),
    'DO 0',
    'ALTER TABLE belfry_alerts ADD job_owner VARCHAR(200) NOT NULL DEFAULT ''''');
PREPARE change_alerts FROM @change;
EXECUTE change_alerts;
DEALLOCATE PREPARE change_alerts;
