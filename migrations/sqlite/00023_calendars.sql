-- +goose Up
CREATE TABLE belfry_calendars (
    id                 INTEGER PRIMARY KEY AUTOINCREMENT,
    name               TEXT    NOT NULL,
    folded_name        TEXT    NOT NULL,
    working_week       TEXT    NOT NULL,
    days_off           TEXT    NOT NULL,
    extra_working_days TEXT    NOT NULL,
    known_until        TEXT    NOT NULL,
    version            INTEGER NOT NULL,
    updated_by         TEXT    NOT NULL,
    created_at         INTEGER NOT NULL,
    updated_at         INTEGER NOT NULL
);
CREATE UNIQUE INDEX calendars_name ON belfry_calendars (folded_name);

INSERT OR IGNORE INTO belfry_policies (kind, subject, object) VALUES ('p', 'role:admin', 'monitor:calendar:manage');
UPDATE belfry_policy_version SET version = version + 1;
