-- Each enabled job that has a deadline has a row, which says how far its due times have been judged.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_deadline_watches (
    job_id         BIGINT NOT NULL PRIMARY KEY,
    deadline       BIGINT NOT NULL,
    judged_through BIGINT NOT NULL,
    check_at       BIGINT NOT NULL,
    KEY deadline_watches_time (check_at)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
