-- A pool bounds how many attempts of its jobs run at once. A row of the queue names its pool, and the
-- freeze that has set it aside, and the index keeps each such crowd out of everyone else's way.

-- +goose Up
CREATE TABLE belfry_pools (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    name        TEXT    NOT NULL,
    folded_name TEXT    NOT NULL,
    places      INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    created_at  INTEGER NOT NULL,
    updated_at  INTEGER NOT NULL
);
CREATE UNIQUE INDEX pools_name ON belfry_pools (folded_name);

ALTER TABLE belfry_queue ADD pool TEXT NOT NULL DEFAULT '';
ALTER TABLE belfry_queue ADD frozen_by INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_queue ADD confirmed_at INTEGER NOT NULL DEFAULT 0;
DROP INDEX queue_lines;
CREATE INDEX queue_lines ON belfry_queue (owner, lane, frozen_by, pool, need, not_before, job_id, slot);

INSERT OR IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:pool:manage');
UPDATE belfry_policy_version SET version = version + 1;
