package migrations

import (
	"context"

	"github.com/pressly/goose/v3/database"
)

// history is goose's record of the applied migrations, without the row that stops the first release.
type history struct {
	database.Store
	dialect dialect
}

// TableExists tells goose whether it has to create the record.
func (h history) TableExists(ctx context.Context, db database.DBTxConn) (bool, error) {
	var tables int
	err := db.QueryRowContext(ctx, h.dialect.countTables, h.Tablename()).Scan(&tables)
	return tables > 0, err
}

// ListMigrations lists the newest first. It always ends with goose's migration 0, whose row is
// missing if a migrator was killed just after it created the table.
func (h history) ListMigrations(ctx context.Context, db database.DBTxConn) ([]*database.ListMigrationsResult, error) {
	versions, err := column[int64](ctx, db, "SELECT version_id FROM belfry_migrations WHERE version_id > 0 ORDER BY version_id DESC")
	var applied []*database.ListMigrationsResult
	for _, version := range append(versions, 0) {
		applied = append(applied, &database.ListMigrationsResult{Version: version, IsApplied: true})
	}
	return applied, err
}

// latest is the number of the last migration that was applied, or 0 in an empty database.
func (h history) latest(ctx context.Context, db database.DBTxConn) (int64, error) {
	exists, err := h.TableExists(ctx, db)
	if err != nil || !exists {
		return 0, err
	}
	applied, err := h.ListMigrations(ctx, db)
	return applied[0].Version, err
}

// column reads all the values of a query that has one column.
func column[T any](ctx context.Context, db database.DBTxConn, query string) ([]T, error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}
