-- History can be filtered by a node that an execution has moved on from.

-- +goose Up
CREATE INDEX belfry_attempts_node ON belfry_attempts (node, execution_id);
