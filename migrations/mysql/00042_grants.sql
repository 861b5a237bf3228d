-- Grants for some groups have a table of their own. A node of the last release reads each rule in
-- belfry_policies as one for all groups, so it must not find them there.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_group_grants (
    user_id   BIGINT       NOT NULL,
    role      VARCHAR(128) NOT NULL,
    job_group VARCHAR(128) NOT NULL,
    PRIMARY KEY (user_id, role, job_group),
    KEY group_grants_by_role (role),
    FOREIGN KEY (user_id) REFERENCES belfry_users (id) ON DELETE CASCADE,
    FOREIGN KEY (role) REFERENCES belfry_roles (name) ON DELETE CASCADE
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_users' AND column_name = 'service_account'),
    'DO 0',
    'ALTER TABLE belfry_users ADD service_account BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE change_users FROM @change;
EXECUTE change_users;
DEALLOCATE PREPARE change_users;

SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_tokens' AND column_name = 'permissions'),
    'DO 0',
    'ALTER TABLE belfry_tokens ADD permissions TEXT NULL, ADD job_groups MEDIUMTEXT NULL');
PREPARE change_tokens FROM @change;
EXECUTE change_tokens;
DEALLOCATE PREPARE change_tokens;
