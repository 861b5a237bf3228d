-- The jobs that may have a credential in the clear, in themselves, their versions or their history.
-- The leader goes through them once it has a key. Any job from before this table may.

-- +goose Up
CREATE TABLE belfry_unsealed (
    job_id    INTEGER NOT NULL PRIMARY KEY,
    listing   INTEGER NOT NULL,
    listed_at INTEGER NOT NULL,
    manual_id INTEGER NOT NULL
);
INSERT INTO belfry_unsealed (job_id, listing, listed_at, manual_id) SELECT id, 0, 0, 0 FROM belfry_jobs;
