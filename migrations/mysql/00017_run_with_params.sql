-- One-off params have a permission of their own. Every role that could give them keeps that right.

-- +goose Up
INSERT IGNORE INTO belfry_policies (kind, subject, object)
SELECT 'p', edits.subject, 'monitor:job:runWithParams'
FROM belfry_policies edits JOIN belfry_policies runs ON runs.kind = edits.kind AND runs.subject = edits.subject
WHERE edits.kind = 'p' AND edits.object = 'monitor:job:edit' AND runs.object = 'monitor:job:run';
UPDATE belfry_policy_version SET version = version + 1;
