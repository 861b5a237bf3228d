-- +goose Up
CREATE TABLE belfry_secrets (
    id               INTEGER PRIMARY KEY AUTOINCREMENT,
    name             TEXT    NOT NULL,
    folded_name      TEXT    NOT NULL,
    value            TEXT    NOT NULL,
    send_to          TEXT    NOT NULL,
    handlers         TEXT    NOT NULL,
    job_groups       TEXT    NOT NULL,
    version          INTEGER NOT NULL,
    value_changed_by TEXT    NOT NULL,
    value_changed_at INTEGER NOT NULL,
    created_at       INTEGER NOT NULL,
    updated_at       INTEGER NOT NULL
);
CREATE UNIQUE INDEX secrets_name ON belfry_secrets (folded_name);

INSERT OR IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:secret:manage');
UPDATE belfry_policy_version SET version = version + 1;
