-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_secrets (
    id               BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
    name             VARCHAR(64)  NOT NULL,
    folded_name      VARCHAR(64)  NOT NULL,
    value            MEDIUMTEXT   NOT NULL,
    send_to          MEDIUMTEXT   NOT NULL,
    handlers         MEDIUMTEXT   NOT NULL,
    job_groups       MEDIUMTEXT   NOT NULL,
    version          INT          NOT NULL,
    value_changed_by VARCHAR(255) NOT NULL,
    value_changed_at BIGINT       NOT NULL,
    created_at       BIGINT       NOT NULL,
    updated_at       BIGINT       NOT NULL,
    UNIQUE KEY secrets_name (folded_name)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:secret:manage');
UPDATE belfry_policy_version SET version = version + 1;
