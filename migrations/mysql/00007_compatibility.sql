-- One row. A version of Belfry whose last migration is below needs_migration stops, and prints the advice.
-- A migration that older nodes cannot run beside sets both columns before it changes anything else.

-- +goose Up
CREATE TABLE IF NOT EXISTS belfry_compatibility (
    id              INT    NOT NULL PRIMARY KEY,
    needs_migration BIGINT NOT NULL,
    advice          TEXT   NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
INSERT IGNORE INTO belfry_compatibility (id, needs_migration, advice) VALUES (1, 7, '');
