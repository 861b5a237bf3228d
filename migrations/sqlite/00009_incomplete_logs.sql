-- An attempt has a row here while some of its log lines are not stored although it has ended.

-- +goose Up
CREATE TABLE belfry_incomplete_logs (
    execution_id INTEGER NOT NULL,
    attempt      INTEGER NOT NULL,
    PRIMARY KEY (execution_id, attempt)
) WITHOUT ROWID;
