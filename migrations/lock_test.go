//go:build integration

package migrations_test

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestAKilledMigratorBlocksTheNextOnlyForItsLease(t *testing.T) {
	dsn := got(testserver.StartMySQL(t).NewDatabase())(t)
	cfg := stores.Config{MySQL: dsn, Redis: testserver.StartRedis(t).URL(), IdleTransaction: time.Minute}
	db := got(sql.Open("mysql", dsn+"?multiStatements=true"))(t)
	defer db.Close()
	run := func(statements string) { got(db.ExecContext(t.Context(), statements))(t) }
	// The migrator died when it had applied the fence, but had not yet recorded that.
	must(t, startFirstRelease(t, db, "mysql"))
	run(read(t, "mysql/00006_fence.sql"))
	run("CREATE TABLE belfry_migration_lock (id INT PRIMARY KEY, holder VARCHAR(32), lease_until BIGINT)")
	run("INSERT INTO belfry_migration_lock VALUES (1, 'killed', (UNIX_TIMESTAMP() + 3600) * 1000)")

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := stores.Open(ctx, cfg); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("while the lease lasted, opening gave %v", err)
	}
	run("UPDATE belfry_migration_lock SET lease_until = (UNIX_TIMESTAMP() + 1) * 1000")
	testserver.Connect(t, cfg)
	var applied, fences int
	must(t, db.QueryRowContext(t.Context(), "SELECT SUM(version_id > 0), SUM(version_id = -1) FROM belfry_migrations").Scan(&applied, &fences))
	if want := len(got(filepath.Glob("mysql/*.sql"))(t)); applied != want || fences != 1 {
		t.Errorf("the next node applied %d of %d migrations, and left %d fences", applied, want, fences)
	}
}
