-- What a request with an idempotency key started, so that the same request starts nothing when it comes again.

-- +goose Up
CREATE TABLE belfry_requests (
    digest     TEXT    NOT NULL PRIMARY KEY,
    started_id INTEGER NOT NULL,
    created_at INTEGER NOT NULL
);
CREATE INDEX requests_created ON belfry_requests (created_at);
