-- An alert channel can cover groups, which it lists as JSON.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_alert_channels' AND column_name = 'job_groups'),
    'DO 0',
    'ALTER TABLE belfry_alert_channels ADD job_groups MEDIUMTEXT');
PREPARE change_channels FROM @change;
EXECUTE change_channels;
DEALLOCATE PREPARE change_channels;
