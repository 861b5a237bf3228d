-- A group's limit lists what its jobs may use, each list as JSON.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_group_limits (
    id           BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
    job_group    VARCHAR(128) NOT NULL,
    folded_group VARCHAR(128) NOT NULL,
    handlers     MEDIUMTEXT   NOT NULL,
    urls         MEDIUMTEXT   NOT NULL,
    secrets      MEDIUMTEXT   NOT NULL,
    agents       MEDIUMTEXT   NOT NULL,
    pools        MEDIUMTEXT   NOT NULL,
    version      INT          NOT NULL,
    created_at   BIGINT       NOT NULL,
    updated_at   BIGINT       NOT NULL,
    UNIQUE KEY group_limits_group (folded_group)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
