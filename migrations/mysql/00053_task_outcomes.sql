-- Tasks are tallied by kind, since a group can have too many to count from history. An incident of tasks
-- ends after a quiet time, so it notes when its trouble was last seen.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_tallies' AND column_name = 'kind_id'),
    'DO 0',
    'ALTER TABLE belfry_tallies ADD kind_id BIGINT NOT NULL DEFAULT 0, DROP PRIMARY KEY, ADD PRIMARY KEY (hour_at, status, writer, kind_id)');
PREPARE change_tallies FROM @change;
EXECUTE change_tallies;
DEALLOCATE PREPARE change_tallies;

SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_incidents' AND column_name = 'seen_at'),
    'DO 0',
    'ALTER TABLE belfry_incidents ADD seen_at BIGINT NOT NULL DEFAULT 0');
PREPARE change_incidents FROM @change;
EXECUTE change_incidents;
DEALLOCATE PREPARE change_incidents;
