-- A job's policy holds every field that has no column of its own, so it outgrows 255 characters.

-- +goose Up
ALTER TABLE belfry_jobs MODIFY policy TEXT NOT NULL;
