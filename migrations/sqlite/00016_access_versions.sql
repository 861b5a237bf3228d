-- A user or role has a version, so that an edit which began before a colleague's can be refused.

-- +goose Up
ALTER TABLE belfry_users ADD version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE belfry_roles ADD version INTEGER NOT NULL DEFAULT 1;
