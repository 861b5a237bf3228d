-- A role that someone has already named "worker" keeps the permissions that it has.

-- +goose Up
INSERT OR IGNORE INTO belfry_policies (kind, subject, object)
SELECT 'p', 'role:worker', 'monitor:worker:connect'
WHERE NOT EXISTS (SELECT 1 FROM belfry_roles WHERE LOWER(name) = 'worker');
INSERT OR IGNORE INTO belfry_roles (name, description)
SELECT 'worker', '' FROM belfry_policies WHERE kind = 'p' AND subject = 'role:worker' AND object = 'monitor:worker:connect';
INSERT OR IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:worker:connect');
UPDATE belfry_policy_version SET version = version + 1;

ALTER TABLE belfry_tokens ADD handlers TEXT NOT NULL DEFAULT '';
