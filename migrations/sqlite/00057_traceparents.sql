-- A manual run or a task has a row here if it was asked for within a trace, on a node that has tracing on.

-- +goose Up
CREATE TABLE belfry_traceparents (
    execution_id INTEGER NOT NULL PRIMARY KEY,
    traceparent  TEXT    NOT NULL
);
