package migrations

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"
)

// The migration lock is a lease in a table's one row, taken by a committed conditional write. That
// also works on Galera, where neither named locks nor row locks reach the other servers: of two
// such writes on different servers, Galera fails one as a deadlock.
const createLockTable = `CREATE TABLE IF NOT EXISTS belfry_migration_lock (
    id          INT         NOT NULL PRIMARY KEY,
    holder      VARCHAR(32) NOT NULL,
    lease_until BIGINT      NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin`

const (
	lockPoll      = 100 * time.Millisecond
	mysqlDeadlock = 1213
)

var errLockLost = errors.New("another node took over the migration while this one was stalled: start this node again")

type lock struct {
	db     *sql.DB
	holder string
	lease  time.Duration
}

// withLock waits for the lock, and holds it during work. work's context ends if the lock is lost.
func withLock(ctx context.Context, db *sql.DB, lease time.Duration, work func(context.Context) error) error {
	l := lock{db: db, holder: rand.Text(), lease: lease}
	if err := l.take(ctx); err != nil {
		return fmt.Errorf("cannot take the migration lock: %w", err)
	}
	held, stop := context.WithCancelCause(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() { stop(l.keep(held)) })
	err := work(held)
	if err != nil && held.Err() != nil {
		err = context.Cause(held)
	}
	stop(nil)
	renewing.Wait()
	l.release(ctx)
	return err
}

func (l lock) take(ctx context.Context) error {
	if _, err := l.db.ExecContext(ctx, createLockTable); err != nil {
		return err
	}
	if _, err := l.write(ctx, "INSERT IGNORE INTO belfry_migration_lock (id, holder, lease_until) VALUES (1, '', 0)"); err != nil {
		return err
	}
	now := mysqlDialect.now
	for {
		taken, err := l.write(ctx, "UPDATE belfry_migration_lock SET holder = ?, lease_until = "+now+" + ? WHERE id = 1 AND lease_until < "+now,
			l.holder, l.lease.Milliseconds())
		if err != nil || taken {
			return err
		}
		time.Sleep(lockPoll)
	}
}

// keep renews the lease until ctx ends or a renewal fails.
func (l lock) keep(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(l.lease / 10):
		}
		renewed, err := l.write(ctx, "UPDATE belfry_migration_lock SET lease_until = "+mysqlDialect.now+" + ? WHERE id = 1 AND holder = ?",
			l.lease.Milliseconds(), l.holder)
		if err != nil {
			return fmt.Errorf("cannot renew the migration lock: %w", err)
		}
		if !renewed {
			return errLockLost
		}
	}
}

// release saves the next migrator the wait. If it fails, the lease runs out by itself.
func (l lock) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.lease)
	defer cancel()
	_, _ = l.write(ctx, "UPDATE belfry_migration_lock SET holder = '', lease_until = 0 WHERE id = 1 AND holder = ?", l.holder)
}

// write reports whether a statement found its row. It tries again after a conflict with another server.
func (l lock) write(ctx context.Context, statement string, args ...any) (bool, error) {
	for {
		result, err := l.db.ExecContext(ctx, statement, args...)
		if failure, ok := errors.AsType[*mysql.MySQLError](err); ok && failure.Number == mysqlDeadlock {
			time.Sleep(lockPoll)
			continue
		}
		if err != nil {
			return false, err
		}
		rows, err := result.RowsAffected()
		return rows > 0, err
	}
}
