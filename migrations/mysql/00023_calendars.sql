-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_calendars (
    id                 BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name               VARCHAR(128) NOT NULL,
    folded_name        VARCHAR(128) NOT NULL,
    working_week       VARCHAR(64)  NOT NULL,
    days_off           MEDIUMTEXT   NOT NULL,
    extra_working_days MEDIUMTEXT   NOT NULL,
    known_until        VARCHAR(10)  NOT NULL,
    version            INT          NOT NULL,
    updated_by         VARCHAR(255) NOT NULL,
    created_at         BIGINT       NOT NULL,
    updated_at         BIGINT       NOT NULL,
    UNIQUE KEY calendars_name (folded_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:calendar:manage');
UPDATE belfry_policy_version SET version = version + 1;
