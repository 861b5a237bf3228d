-- An agent may add fields to each request, as a JSON object.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_agents' AND column_name = 'extra_body'),
    'DO 0',
    'ALTER TABLE belfry_agents ADD extra_body VARCHAR(8192) NOT NULL DEFAULT ''''');
PREPARE change_agents FROM @change;
EXECUTE change_agents;
DEALLOCATE PREPARE change_agents;
