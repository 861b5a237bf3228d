package stores

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	sqlitedriver "github.com/glebarez/go-sqlite"
	"github.com/go-sql-driver/mysql"
	"gorm.io/gorm"
	sqlitecode "modernc.org/sqlite/lib"

	"github.com/belfry/belfry/internal/base/problem"
)

const (
	mysqlDuplicate = 1062
	mysqlDeadlock  = 1213

	mysqlDatabaseDenied = 1044
	mysqlNoDatabase     = 1049
	mysqlTableDenied    = 1142
	mysqlNoTable        = 1146

	deadlockReruns = 10
)

// mysqlOutages are the errors that tell of the server's state, and not of the statement.
var mysqlOutages = []uint16{
	1021, 1114, // The disk is full.
	1040, 1203, 1226, // Too many connections.
	1047, 1053, // Not ready, or shutting down.
	1152, 1158, 1159, 1160, 1161, 1927, 4031, // The connection was dropped.
	1205, mysqlDeadlock, // Others held a lock for too long.
	1290, 1792, 1836, // Read-only, as during a failover.
	1317, 1969, 3024, // The statement was killed or timed out.
}

var sqliteOutages = []int{
	sqlitecode.SQLITE_BUSY, sqlitecode.SQLITE_FULL, sqlitecode.SQLITE_IOERR, sqlitecode.SQLITE_INTERRUPT,
}

// Transact runs work in a READ COMMITTED transaction, and again if it was a deadlock's victim.
// work must write only through tx, as SQLite has one writer, and must not pause for long, as
// MySQL drops an idle connection. Whatever stores sealed text must do so here: see holdKey.
func (s *Stores) Transact(ctx context.Context, work func(tx *gorm.DB) error) error {
	return s.TransactAt(ctx, func(tx *gorm.DB, _ int64) error { return work(tx) })
}

// TransactAt is Transact for work that obeys freezes. Their revision stays as it is given until the transaction ends.
func (s *Stores) TransactAt(ctx context.Context, work func(tx *gorm.DB, freezeRevision int64) error) error {
	return s.transact(ctx, s.holdingKey(work))
}

// TransactPipelined is TransactAt in fewer round trips. A [Write] may fail only at a later statement,
// and is never sent if work returns an error first. Only the engine's connections to MySQL are pipelined.
func (s *Stores) TransactPipelined(ctx context.Context, work func(tx *gorm.DB, freezeRevision int64) error) error {
	if s.DB != s.engineDB || s.DB.Name() != "mysql" {
		return s.TransactAt(ctx, work)
	}
	return rerunDeadlocked(ctx, func() error { return inPipeline(s.DB.WithContext(ctx), s.holdingKey(work)) })
}

func (s *Stores) holdingKey(work func(tx *gorm.DB, freezeRevision int64) error) func(tx *gorm.DB) error {
	return func(tx *gorm.DB) error {
		freezeRevision, err := s.holdKey(tx)
		if err != nil {
			return err
		}
		return work(tx, freezeRevision)
	}
}

func (s *Stores) transact(ctx context.Context, work func(tx *gorm.DB) error) error {
	return rerunDeadlocked(ctx, func() error { return s.DB.WithContext(ctx).Transaction(work) })
}

func rerunDeadlocked(ctx context.Context, transaction func() error) error {
	for rerun := 1; ; rerun++ {
		err := transaction()
		if errors.Is(err, sql.ErrTxDone) && ctx.Err() != nil {
			err = ctx.Err()
		}
		if mysqlCode(err) != mysqlDeadlock || rerun > deadlockReruns {
			return Explain(err)
		}
		time.Sleep(rand.N(time.Duration(rerun) * 5 * time.Millisecond))
	}
}

// Explain turns trouble reaching the database into a refusal. Other errors pass unchanged.
func Explain(err error) error {
	if _, explained := errors.AsType[*problem.Error](err); err == nil || explained || !isOutage(err) {
		return err
	}
	refusal := problem.New(problem.Unavailable, "the database is unavailable")
	refusal.Cause = err
	return refusal
}

// ExplainInsertInto is Explain for an insert into one of Belfry's tables over an application's own connection.
func ExplainInsertInto(database, table string, err error) error {
	var refusal *problem.Error
	switch mysqlCode(err) {
	case mysqlNoDatabase, mysqlNoTable:
		refusal = problem.New(problem.Invalid, "the transaction is on a server that does not have Belfry's database %s", database)
	case mysqlDatabaseDenied, mysqlTableDenied:
		refusal = problem.New(problem.Forbidden, "the transaction's user needs the privilege INSERT on %s.%s, on the server that has Belfry's database", database, table)
	default:
		return Explain(err)
	}
	refusal.Cause = err
	return refusal
}

func isOutage(err error) bool {
	if errors.Is(err, context.Canceled) {
		return false
	}
	_, network := errors.AsType[net.Error](err) // A context's deadline is one too.
	return network ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, mysql.ErrInvalidConn) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		slices.Contains(mysqlOutages, mysqlCode(err)) ||
		slices.Contains(sqliteOutages, sqliteCode(err)&0xff)
}

// IsDuplicate reports whether a unique or primary key refused the write.
func IsDuplicate(err error) bool {
	return mysqlCode(err) == mysqlDuplicate ||
		sqliteCode(err) == sqlitecode.SQLITE_CONSTRAINT_UNIQUE ||
		sqliteCode(err) == sqlitecode.SQLITE_CONSTRAINT_PRIMARYKEY
}

func mysqlCode(err error) uint16 {
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return failure.Number
	}
	return 0
}

func sqliteCode(err error) int {
	if failure, ok := errors.AsType[*sqlitedriver.Error](err); ok {
		return failure.Code()
	}
	return 0
}
