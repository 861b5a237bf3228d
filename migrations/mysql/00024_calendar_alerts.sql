-- Which warnings about calendars each channel has had, so that it has each once.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_calendar_alerts (
    channel_id BIGINT       NOT NULL,
    warning    VARCHAR(191) NOT NULL,
    PRIMARY KEY (channel_id, warning)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
