-- An email channel lists, as JSON, the recipients whom its server has refused for the time being, and says when to try one again.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_alert_channels' AND column_name = 'deferrals'),
    'DO 0',
    'ALTER TABLE belfry_alert_channels ADD deferrals MEDIUMTEXT, ADD resend_at BIGINT NOT NULL DEFAULT 0');
PREPARE change_channels FROM @change;
EXECUTE change_channels;
DEALLOCATE PREPARE change_channels;
