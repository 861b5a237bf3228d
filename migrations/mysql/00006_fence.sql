-- The first release must not run on any later schema, but it ignores migrations that it does not know.
-- It does read is_applied as a boolean at start-up, and quotes a value that is none in its error.
-- This row therefore stops it and tells the operator why. Later versions skip the row.

-- +goose Up
ALTER TABLE belfry_migrations MODIFY is_applied VARCHAR(255) NOT NULL;
INSERT INTO belfry_migrations (version_id, is_applied)
SELECT -1, 'A newer Belfry has upgraded this database, and this version cannot use it. Run the newer version, or restore the backup from before the upgrade.'
FROM DUAL WHERE NOT EXISTS (SELECT 1 FROM belfry_migrations WHERE version_id = -1);
