-- An attempt that ran a command has its exit code.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_attempts' AND column_name = 'exit_code'),
    'DO 0',
    'ALTER TABLE belfry_attempts ADD exit_code BIGINT NULL');
PREPARE change_attempts FROM @change;
EXECUTE change_attempts;
DEALLOCATE PREPARE change_attempts;
