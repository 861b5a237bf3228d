-- An agent may add fields to each request, as a JSON object.

-- +goose Up
ALTER TABLE belfry_agents ADD extra_body TEXT NOT NULL DEFAULT '';
