-- An attempt that ran a command has its exit code.

-- +goose Up
ALTER TABLE belfry_attempts ADD exit_code INTEGER;
