-- An execution can wait for its job's lock. Its row in the queue then has a negative slot.

-- +goose Up
ALTER TABLE belfry_queue ADD awaited INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_queue ADD replaced INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_queue ADD backlog_id INTEGER NOT NULL DEFAULT 0;
