//go:build integration

package docs_test

import (
	"context"
	"database/sql"
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

func accrueInterest(db *sql.DB) *job.Handler[struct{}] {
	return job.NewHandler("ledger.accrue", "Add a day's interest", func(ctx context.Context, _ struct{}) error {
		run := job.From(ctx)
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback()

		// execution_id is the primary key, so a concurrent attempt waits here for this one.
		claim, err := tx.ExecContext(ctx, "INSERT IGNORE INTO accruals (execution_id) VALUES (?)", run.IdempotencyKey)
		if err != nil {
			return err
		}
		if added, err := claim.RowsAffected(); err != nil || added == 0 {
			return err // An earlier attempt committed.
		}
		if _, err := tx.ExecContext(ctx, "UPDATE accounts SET cents = cents + cents / 10000"); err != nil {
			return err
		}
		return tx.Commit()
	})
}

func TestInterestAccruesOncePerExecution(t *testing.T) {
	dsn, err := testserver.StartMySQL(t).NewDatabase()
	must(t, err)
	db, err := sql.Open("mysql", dsn+"?multiStatements=true")
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TABLE accruals (execution_id VARCHAR(64) PRIMARY KEY);
		CREATE TABLE accounts (cents BIGINT); INSERT INTO accounts VALUES (100000000)`)
	must(t, err)

	var attempts sync.WaitGroup
	for _, id := range []string{"1", "1", "1", "2", "2"} {
		attempts.Go(func() {
			if result := jobtest.Run(t, accrueInterest(db), struct{}{}, jobtest.ExecutionID(id)); result.Err != nil {
				t.Error(result.Err)
			}
		})
	}
	attempts.Wait()
	var cents int64
	must(t, db.QueryRowContext(t.Context(), "SELECT cents FROM accounts").Scan(&cents))
	if cents != 100020001 {
		t.Errorf("got %d cents, which is not two days' interest", cents)
	}
}
