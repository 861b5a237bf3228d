package migrations_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/migrations"
)

// firstRelease gives stores as the first release left them, and a connection that migrates nothing.
func firstRelease(t *testing.T) (stores.Config, *sql.DB) {
	cfg := emptyStores(t)
	cfg.Serve = false
	restore(t, cfg, read(t, "testdata/v1."+dialect()+".sql"))
	driver, source := "sqlite", filepath.Join(cfg.DataDir, "belfry.db")
	if cfg.MySQL != "" {
		driver, source = "mysql", cfg.MySQL
	}
	db := got(sql.Open(driver, source))(t)
	t.Cleanup(func() { must(t, db.Close()) })
	return cfg, db
}

// startFirstRelease does what the first release does with its database before anything else.
func startFirstRelease(t *testing.T, db *sql.DB, folder string) error {
	kind := map[string]goose.Dialect{"mysql": goose.DialectMySQL, "sqlite": goose.DialectSQLite3}[folder]
	provider := got(goose.NewProvider(kind, db, os.DirFS(folder), goose.WithTableName("belfry_migrations")))(t)
	_, err := provider.UpTo(t.Context(), 5)
	return err
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got %v, want an error that says %q", err, part)
		}
	}
}

func TestTheFirstReleaseAndThisVersionNeverRunTogether(t *testing.T) {
	cfg, db := firstRelease(t)
	got(db.ExecContext(t.Context(), "UPDATE belfry_nodes SET lease_until = 9000000000000"))(t)
	stopOldNode := func() { got(db.ExecContext(t.Context(), "UPDATE belfry_nodes SET lease_until = 1"))(t) }
	if cfg.MySQL == "" { // The folder's lock tells at once that a server has gone, whatever its lease says.
		serving := flock.New(filepath.Join(cfg.DataDir, "serve.lock"))
		must(t, serving.Lock())
		stopOldNode = func() { must(t, serving.Close()) }
	}

	_, err := stores.Open(t.Context(), cfg)
	wantError(t, err, "still running on node-1", "stop every old node")
	must(t, startFirstRelease(t, db, dialect()))

	stopOldNode()
	testserver.Connect(t, cfg)
	wantError(t, startFirstRelease(t, db, dialect()), "A newer Belfry has upgraded this database")

	// Nodes of this version keep nobody out.
	got(db.ExecContext(t.Context(), "UPDATE belfry_nodes SET lease_until = 9000000000000"))(t)
	testserver.Connect(t, cfg)
}

func TestSeveralNodesMigrateAnOldDatabaseOnce(t *testing.T) {
	cfg, db := firstRelease(t)
	var nodes sync.WaitGroup
	for range 5 {
		nodes.Go(func() {
			opened, err := stores.Open(t.Context(), cfg)
			if err == nil {
				err = opened.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
	var rows int
	must(t, db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM belfry_migrations WHERE version_id > 0").Scan(&rows))
	if want := len(got(filepath.Glob(dialect() + "/*.sql"))(t)); rows != want {
		t.Errorf("%d migrations were applied, want %d", rows, want)
	}
}

func TestALaterSchemaStopsThisVersionOnlyIfItSaysSo(t *testing.T) {
	cfg := testserver.Stores(t)
	running := testserver.Connect(t, cfg)
	must(t, running.DB.Exec("INSERT INTO belfry_migrations (version_id, is_applied) VALUES (9999, 1)").Error)
	testserver.Connect(t, cfg)

	must(t, running.DB.Exec("UPDATE belfry_compatibility SET needs_migration = 9999, advice = 'Install version 9.'").Error)
	_, err := stores.Open(t.Context(), cfg)
	wantError(t, err, "a newer Belfry has upgraded this database", "Install version 9.")
	if err := running.Watch(t.Context()); !errors.Is(err, migrations.ErrTooOld) {
		t.Errorf("a running node got %v", err)
	}
}
