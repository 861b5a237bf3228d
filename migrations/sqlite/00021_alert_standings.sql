-- A channel remembers what it has been told of each job, and which of its messages were never confirmed.

-- +goose Up
CREATE TABLE belfry_alert_standings (
    channel_id   INTEGER NOT NULL,
    job_id       INTEGER NOT NULL,
    event        TEXT    NOT NULL,
    execution_id INTEGER NOT NULL,
    detail       TEXT    NOT NULL,
    changed_at   INTEGER NOT NULL,
    relapses     INTEGER NOT NULL,
    began_at     INTEGER NOT NULL,
    causes       TEXT    NOT NULL,
    calm         INTEGER NOT NULL,
    told_at      INTEGER NOT NULL,
    review_at    INTEGER NOT NULL,
    PRIMARY KEY (channel_id, job_id)
) WITHOUT ROWID;
CREATE INDEX alert_standings_review ON belfry_alert_standings (review_at);

-- Alerts that were sent before this table still get their recovery, also one that is about to be told.
INSERT INTO belfry_alert_standings
    (channel_id, job_id, event, execution_id, detail, changed_at, relapses, began_at, causes, calm, told_at, review_at)
SELECT a.channel_id, a.job_id, MIN(a.event), 0, '', MIN(a.happened_at), 0, MIN(a.happened_at), '[]', 0,
       MAX(a.happened_at), MAX(a.happened_at) + 86400000
FROM belfry_alerts a
JOIN (SELECT DISTINCT job_id, cause, opened_at FROM belfry_incidents WHERE closed_at = 0 OR untold = 2) i
    ON i.job_id = a.job_id AND i.cause = a.event AND i.opened_at = a.happened_at
GROUP BY a.channel_id, a.job_id;

ALTER TABLE belfry_alert_channels ADD doubts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_alert_channels ADD doubted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE belfry_alerts ADD unconfirmed INTEGER NOT NULL DEFAULT 0;
