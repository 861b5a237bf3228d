// Package store holds the scheduler's rows and every query on them.
//
// Times are Unix milliseconds by the cluster's clock, and 0 is "none". Transactions that lock rows
// take them in this order: the job revision, marks, nodes, queue rows, runs, then anything else. Ending
// a fixed delay's execution can be an exception, and relies on a deadlock being retried.
package store

import (
	"context"
	"crypto/rand"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
)

// Store opens sessions on the scheduler's tables.
type Store struct {
	stores  *stores.Stores
	writer  string
	freezes freezeCache
	// Stored is called with outcomes once they are committed.
	Stored func([]Outcome)
}

// New returns the scheduler's store.
func New(st *stores.Stores) *Store {
	return &Store{stores: st, writer: rand.Text(), Stored: func([]Outcome) {}}
}

// SharesTransactions reports whether an application can store tasks in a transaction of its own.
func (s *Store) SharesTransactions() bool { return !s.stores.Embedded }

// Session runs queries, inside a transaction or each on its own.
type Session struct {
	db       *gorm.DB
	writer   string
	outcomes [][]Outcome

	wroteHistory bool
	changesJobs  bool

	inTransaction  bool
	freezeRevision int64 // Known only in a transaction.
	freezes        *freezeCache
	afterCommit    []func()
}

// Session is for queries that need no transaction.
func (s *Store) Session(ctx context.Context) *Session {
	return &Session{db: s.stores.DB.WithContext(ctx), writer: s.writer, freezes: &s.freezes}
}

// Transact runs work in one transaction, again from the start if that met a deadlock.
func (s *Store) Transact(ctx context.Context, work func(*Session) error) error {
	return s.transact(ctx, s.stores.TransactAt, work)
}

// TransactPipelined is Transact in fewer round trips. A write's error may come only from a later call, or from the commit.
func (s *Store) TransactPipelined(ctx context.Context, work func(*Session) error) error {
	return s.transact(ctx, s.stores.TransactPipelined, work)
}

// transactor opens a transaction, and gives it to work with the freezes' revision.
type transactor func(ctx context.Context, work func(*gorm.DB, int64) error) error

func (s *Store) transact(ctx context.Context, open transactor, work func(*Session) error) error {
	var session *Session
	err := open(ctx, func(tx *gorm.DB, freezeRevision int64) error {
		session = &Session{db: tx, writer: s.writer, inTransaction: true, freezeRevision: freezeRevision, freezes: &s.freezes}
		return work(session)
	})
	if err != nil {
		return err
	}
	for _, outcomes := range session.outcomes {
		s.Stored(outcomes)
	}
	for _, call := range session.afterCommit {
		call()
	}
	return nil
}

// AfterCommit has a function called once the session's transaction has committed. It must not block.
func (s *Session) AfterCommit(call func()) { s.afterCommit = append(s.afterCommit, call) }

func (s *Session) noteHistory(written []Execution) {
	s.wroteHistory = s.wroteHistory || len(written) > 0
}

// ChangesJobs reports whether the session has opened a change to jobs.
func (s *Session) ChangesJobs() bool { return s.changesJobs }

// WroteHistory reports whether the session has tried to add or change an execution.
func (s *Session) WroteHistory() bool { return s.wroteHistory }

// Audit writes to the audit trail in this session's transaction.
func (s *Session) Audit(ctx context.Context, entries ...audit.Entry) error {
	return audit.Record(ctx, s.db, entries...)
}

func (s *Session) onMySQL() bool { return s.db.Name() == "mysql" }

// through names a table and pins the index that MySQL reads it by. Left alone, MySQL scans a small
// table whole, and a locking scan then waits for the rows of every other node.
func (s *Session) through(table, index string) string {
	if s.onMySQL() {
		return table + " FORCE INDEX (" + index + ")"
	}
	return table
}

func (s *Session) from(table, index string) *gorm.DB {
	query := s.db.Table(table)
	query.Statement.TableExpr = &clause.Expr{SQL: s.through(table, index)}
	return query
}

// SQLite's dialect drops this clause: its one writer holds the whole database.
var forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}

// failure is a query's error, with an outage told apart from a bug.
func failure(query *gorm.DB) error { return stores.Explain(query.Error) }

func all[T any](query *gorm.DB) ([]T, error) {
	var rows []T
	err := failure(query.Find(&rows))
	return rows, err
}

// first is nil when nothing matches.
func first[T any](query *gorm.DB) (*T, error) {
	rows, err := all[T](query.Limit(1))
	if len(rows) == 0 {
		return nil, err
	}
	return &rows[0], err
}

func pluck[T any](query *gorm.DB, column string) ([]T, error) {
	var values []T
	err := failure(query.Pluck(column, &values))
	return values, err
}

func count(query *gorm.DB) (int64, error) {
	var total int64
	err := failure(query.Count(&total))
	return total, err
}
