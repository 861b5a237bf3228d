-- Grants for some groups have a table of their own. A node of the last release reads each rule in
-- belfry_policies as one for all groups, so it must not find them there.

-- +goose Up
CREATE TABLE belfry_group_grants (
    user_id   INTEGER NOT NULL,
    role      TEXT    NOT NULL,
    job_group TEXT    NOT NULL,
    PRIMARY KEY (user_id, role, job_group),
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE,
    FOREIGN KEY (role) REFERENCES belfry_roles (name) ON DELETE CASCADE
);
CREATE INDEX belfry_group_grants_by_role ON belfry_group_grants (role);

ALTER TABLE belfry_users ADD service_account INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_tokens ADD permissions TEXT;
ALTER TABLE belfry_tokens ADD job_groups TEXT;
