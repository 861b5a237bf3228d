-- Which warnings about calendars each channel has had, so that it has each once.

-- +goose Up
CREATE TABLE belfry_calendar_alerts (
    channel_id INTEGER NOT NULL,
    warning    TEXT    NOT NULL,
    PRIMARY KEY (channel_id, warning)
) WITHOUT ROWID;
