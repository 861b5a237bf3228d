-- Editors and admins may enqueue tasks. A role that someone has added gains nothing.

-- +goose Up
INSERT IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:editor', 'monitor:task:add'), ('p', 'role:admin', 'monitor:task:add');
UPDATE belfry_policy_version SET version = version + 1;
