-- A manual run or a task has a row here if it was asked for within a trace, on a node that has tracing on.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_traceparents (
    execution_id BIGINT      NOT NULL PRIMARY KEY,
    traceparent  VARCHAR(55) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
