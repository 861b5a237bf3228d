-- Each enabled job that has a deadline has a row, which says how far its due times have been judged.

-- +goose Up
CREATE TABLE belfry_deadline_watches (
    job_id         INTEGER NOT NULL PRIMARY KEY,
    deadline       INTEGER NOT NULL,
    judged_through INTEGER NOT NULL,
    check_at       INTEGER NOT NULL
);
CREATE INDEX deadline_watches_time ON belfry_deadline_watches (check_at);
