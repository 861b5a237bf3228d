-- A channel remembers what it has been told of each job, and which of its messages were never confirmed.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_alert_standings (
    channel_id   BIGINT       NOT NULL,
    job_id       BIGINT       NOT NULL,
    event        VARCHAR(32)  NOT NULL,
    execution_id BIGINT       NOT NULL,
    detail       TEXT         NOT NULL,
    changed_at   BIGINT       NOT NULL,
    relapses     INT          NOT NULL,
    began_at     BIGINT       NOT NULL,
    causes       VARCHAR(255) NOT NULL,
    calm         BIGINT       NOT NULL,
    told_at      BIGINT       NOT NULL,
    review_at    BIGINT       NOT NULL,
    PRIMARY KEY (channel_id, job_id),
    KEY alert_standings_review (review_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Alerts that were sent before this table still get their recovery, also one that is about to be told.
INSERT IGNORE INTO belfry_alert_standings
    (channel_id, job_id, event, execution_id, detail, changed_at, relapses, began_at, causes, calm, told_at, review_at)
SELECT a.channel_id, a.job_id, MIN(a.event), 0, '', MIN(a.happened_at), 0, MIN(a.happened_at), '[]', 0,
       MAX(a.happened_at), MAX(a.happened_at) + 86400000
FROM belfry_alerts a
JOIN (SELECT DISTINCT job_id, cause, opened_at FROM belfry_incidents WHERE closed_at = 0 OR untold = 2) i
    ON i.job_id = a.job_id AND i.cause = a.event AND i.opened_at = a.happened_at
GROUP BY a.channel_id, a.job_id;

-- MySQL has no ADD COLUMN IF NOT EXISTS.
SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_alert_channels' AND column_name = 'doubts'),
    'DO 0',
    'ALTER TABLE belfry_alert_channels ADD doubts INT NOT NULL DEFAULT 0, ADD doubted BIGINT NOT NULL DEFAULT 0');
PREPARE change_channels FROM @change;
EXECUTE change_channels;
DEALLOCATE PREPARE change_channels;

SET @change = IF(
    EXISTS (SELECT 1 FROM information_schema.columns
            WHERE table_schema = DATABASE() AND table_name = 'belfry_alerts' AND column_name = 'unconfirmed'),
    'DO 0',
    'ALTER TABLE belfry_alerts ADD unconfirmed BOOLEAN NOT NULL DEFAULT FALSE');
PREPARE change_alerts FROM @change;
EXECUTE change_alerts;
DEALLOCATE PREPARE change_alerts;
