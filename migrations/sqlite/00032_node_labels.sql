-- A node has labels, as a JSON object.

-- +goose Up
ALTER TABLE belfry_nodes ADD labels TEXT;
