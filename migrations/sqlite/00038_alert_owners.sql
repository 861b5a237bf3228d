-- An alert names the owner that its job had.

-- +goose Up
ALTER TABLE belfry_alerts ADD job_owner TEXT NOT NULL DEFAULT '';
