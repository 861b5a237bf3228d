-- A freeze holds some groups' jobs for a period. The freezes' revision is in the row that every
-- transaction reads anyway, so that a node finds out about a change before it starts anything.

-- +goose Up
CREATE TABLE belfry_freezes (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    job_groups    TEXT    NOT NULL,
    folded_groups TEXT    NOT NULL,
    starts_at     INTEGER NOT NULL,
    ends_at       INTEGER NOT NULL,
    reason        TEXT    NOT NULL,
    deleted       INTEGER NOT NULL,
    version       INTEGER NOT NULL,
    created_by    TEXT    NOT NULL,
    created_at    INTEGER NOT NULL,
    updated_at    INTEGER NOT NULL
);

ALTER TABLE belfry_installation ADD freeze_revision INTEGER NOT NULL DEFAULT 0;
