-- Tasks are tallied by kind, since a group can have too many to count from history. An incident of tasks
-- ends after a quiet time, so it notes when its trouble was last seen.

-- +goose Up
-- SQLite cannot change a primary key in place.
ALTER TABLE belfry_tallies RENAME TO belfry_old_tallies;
CREATE TABLE belfry_tallies (
    hour_at INTEGER NOT NULL,
    status  TEXT    NOT NULL,
    writer  TEXT    NOT NULL,
    total   INTEGER NOT NULL,
    kind_id INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (hour_at, status, writer, kind_id)
) WITHOUT ROWID;
INSERT INTO belfry_tallies (hour_at, status, writer, total) SELECT hour_at, status, writer, total FROM belfry_old_tallies;
DROP TABLE belfry_old_tallies;

ALTER TABLE belfry_incidents ADD seen_at INTEGER NOT NULL DEFAULT 0;
