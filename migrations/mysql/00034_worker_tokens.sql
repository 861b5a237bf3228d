-- A role that someone has already named "worker" keeps the permissions that it has.

-- +goose Up
INSERT IGNORE INTO belfry_policies (kind, subject, object)
SELECT 'p', 'role:worker', 'monitor:worker:connect' FROM DUAL
WHERE NOT EXISTS (SELECT 1 FROM belfry_roles WHERE LOWER(name) = 'worker');
INSERT IGNORE INTO belfry_roles (name, description)
SELECT 'worker', '' FROM belfry_policies WHERE kind = 'p' AND subject = 'role:worker' AND object = 'monitor:worker:connect';
INSERT IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:worker:connect');
UPDATE belfry_policy_version SET version = version + 1;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_tokens' AND column_name = 'handlers'),
    'DO 0',
    'ALTER TABLE belfry_tokens ADD handlers VARCHAR(2600) NOT NULL DEFAULT ''''');
PREPARE change_tokens FROM @change;
EXECUTE change_tokens;
DEALLOCATE PREPARE change_tokens;
