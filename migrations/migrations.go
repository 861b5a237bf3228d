// Package migrations holds the numbered SQL migrations, one set for each kind of database.
//
// MySQL commits each DDL statement by itself, so a migration that was cut short runs again from
// its top: write every statement so that it can be repeated.
package migrations

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
)

//go:embed mysql/*.sql sqlite/*.sql
var files embed.FS

// dialect is what differs between the kinds of database.
type dialect struct {
	name        goose.Dialect
	folder      string
	countTables string // Counts the tables that have a given name.
	now         string // The database's own time, in Unix milliseconds.
}

var (
	mysqlDialect = dialect{
		name: goose.DialectMySQL, folder: "mysql",
		countTables: "SELECT COUNT(*) FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?",
		now:         "(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000)",
	}
	sqliteDialect = dialect{
		name: goose.DialectSQLite3, folder: "sqlite",
		countTables: "SELECT COUNT(*) FROM sqlite_master WHERE type = 'table' AND name = ?",
		now:         "CAST(unixepoch('subsec') * 1000 AS INTEGER)",
	}
)

// MySQL brings a MySQL or MariaDB database up to date. Any number of processes can call it at once:
// one migrates under a lock, which the others take over if it stays silent for the lease.
//
// db must allow two connections. The server must drop one that is idle for less than the lease, so
// that a migrator which was frozen cannot carry on after it has lost the lock.
func MySQL(ctx context.Context, db *sql.DB, lease time.Duration) error {
	m, err := newMigrator(db, mysqlDialect)
	if err != nil {
		return err
	}
	pending, err := m.pending(ctx)
	if err != nil || !pending {
		return err
	}
	return withLock(ctx, db, lease, func(ctx context.Context) error { return m.up(ctx, m.refuseLeasedNodes) })
}

// SQLite brings a SQLite database up to date. The caller keeps other migrators out, and says whether
// another process is serving from the database.
func SQLite(ctx context.Context, db *sql.DB, served bool) error {
	m, err := newMigrator(db, sqliteDialect)
	if err != nil {
		return err
	}
	return m.up(ctx, func(ctx context.Context) error {
		if !served {
			return nil
		}
		names, err := m.leasedNodes(ctx)
		if err != nil {
			return err
		}
		return stillRunning(names)
	})
}

type migrator struct {
	db       *sql.DB
	dialect  dialect
	history  history
	provider *goose.Provider
}

func newMigrator(db *sql.DB, d dialect) (*migrator, error) {
	set, err := fs.Sub(files, d.folder)
	if err != nil {
		return nil, err
	}
	// A program that embeds Belfry may use goose for its own tables.
	store, err := database.NewStore(d.name, "belfry_migrations")
	if err != nil {
		return nil, err
	}
	m := &migrator{db: db, dialect: d, history: history{Store: store, dialect: d}}
	m.provider, err = goose.NewProvider(goose.DialectCustom, db, set, goose.WithStore(m.history), goose.WithDisableGlobalRegistry(true))
	return m, err
}

// pending reports whether there is anything to apply. It fails on a schema that this version must not use.
func (m *migrator) pending(ctx context.Context) (bool, error) {
	applied, err := m.history.latest(ctx, m.db)
	if err != nil {
		return false, err
	}
	if applied >= compatibilityMigration {
		err = CheckCompatible(ctx, m.db)
	}
	return applied < latest(), err
}

// up applies what is pending. refuseOldNodes fails while a node of the first release is alive.
func (m *migrator) up(ctx context.Context, refuseOldNodes func(context.Context) error) error {
	pending, err := m.pending(ctx)
	if err != nil || !pending {
		return err
	}
	if err := m.raiseFence(ctx, refuseOldNodes); err != nil {
		return err
	}
	_, err = m.provider.Up(ctx)
	return err
}

// latest is the number of this version's last migration, which is the same for both kinds of database.
func latest() int64 {
	// The files are embedded, and goose has refused any whose name has no number.
	names, _ := fs.Glob(files, "mysql/*.sql")
	number, _ := goose.NumericComponent(names[len(names)-1])
	return number
}
