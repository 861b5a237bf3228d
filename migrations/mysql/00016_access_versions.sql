-- A user or role has a version, so that an edit which began before a colleague's can be refused.

-- +goose Up
-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_users' AND column_name = 'version'),
    'DO 0',
    'ALTER TABLE belfry_users ADD version BIGINT NOT NULL DEFAULT 1');
PREPARE change_users FROM @change;
EXECUTE change_users;
DEALLOCATE PREPARE change_users;

SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_roles' AND column_name = 'version'),
    'DO 0',
    'ALTER TABLE belfry_roles ADD version BIGINT NOT NULL DEFAULT 1');
PREPARE change_roles FROM @change;
EXECUTE change_roles;
DEALLOCATE PREPARE change_roles;
