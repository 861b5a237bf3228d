-- One row. A version of Belfry whose last migration is below needs_migration stops, and prints the advice.
-- A migration that older nodes cannot run beside sets both columns before it changes anything else.

-- +goose Up
CREATE TABLE belfry_compatibility (
    id              INTEGER NOT NULL PRIMARY KEY,
    needs_migration INTEGER NOT NULL,
    advice          TEXT    NOT NULL
);
INSERT INTO belfry_compatibility (id, needs_migration, advice) VALUES (1, 7, '');
