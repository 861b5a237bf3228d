-- Backfills, and the missed due times that fire_all has yet to run. Their times become executions one by one.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_catch_ups (
    job_id  BIGINT     NOT NULL PRIMARY KEY,
    spans   MEDIUMTEXT NOT NULL,
    stalled BOOLEAN    NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_backfills (
    id           BIGINT       NOT NULL PRIMARY KEY,
    job_id       BIGINT       NOT NULL,
    actor        VARCHAR(255) NOT NULL,
    from_at      BIGINT       NOT NULL,
    to_at        BIGINT       NOT NULL,
    which        VARCHAR(16)  NOT NULL,
    at_once      INT          NOT NULL,
    schedule     VARCHAR(32)  NOT NULL,
    total        INT          NOT NULL,
    enqueued     INT          NOT NULL,
    reached_at   BIGINT       NOT NULL,
    succeeded    INT          NOT NULL,
    failed       INT          NOT NULL,
    skipped      INT          NOT NULL,
    cancelled    INT          NOT NULL,
    cancelled_by VARCHAR(255) NOT NULL,
    cancelled_at BIGINT       NOT NULL,
    created_at   BIGINT       NOT NULL,
    finished_at  BIGINT       NOT NULL,
    KEY backfills_job (job_id, id),
    KEY backfills_finished (finished_at, job_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS belfry_backfill_times (
    backfill_id BIGINT NOT NULL,
    page        INT    NOT NULL,
    times       TEXT   NOT NULL,
    PRIMARY KEY (backfill_id, page)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
