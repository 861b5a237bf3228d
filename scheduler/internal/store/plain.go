package store

import (
	"database/sql"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/stores"
)

// The statements that every run pays for use GORM's connection and bound values, but not its
// reflection, which cost more than all the rest of a run.

func (s *Session) exec(statement string, args ...any) error {
	_, err := s.db.Statement.ConnPool.ExecContext(s.db.Statement.Context, statement, args...)
	return stores.Explain(err)
}

// placeholders is a list of n of them, in parentheses.
func placeholders(n int) string { return "(" + strings.Repeat("?,", n-1) + "?)" }

func bind(args []any, keys []int64) []any {
	args = slices.Grow(args, len(keys))
	for _, key := range keys {
		args = append(args, key)
	}
	return args
}

// insertPlain inserts rows, each of which appends its values in the order of the columns.
func insertPlain[T any](s *Session, table, columns string, rows []T, size func(*T) int, values func([]any, *T) []any) error {
	width := strings.Count(columns, ",") + 1
	for part := range statements(s, rows, BatchSize, size) {
		args := make([]any, 0, width*len(part))
		for i := range part {
			args = values(args, &part[i])
		}
		tuples := strings.Repeat(placeholders(width)+",", len(part))
		if err := s.exec("INSERT INTO "+table+" ("+columns+") VALUES "+tuples[:len(tuples)-1], args...); err != nil {
			return err
		}
	}
	return nil
}

// The endings of a select that locks. SQLite takes none: its one writer holds the whole database.
const (
	noLock      = ""
	waitForLock = " FOR UPDATE"
	ifFree      = " FOR UPDATE SKIP LOCKED"
)

func (s *Session) locking(lock string) string {
	if s.onMySQL() {
		return lock
	}
	return noLock
}

// selectByJob reads some columns of the jobs' rows, in a table whose primary key starts with job_id.
func selectByJob[T any](s *Session, table, columns string, jobIDs []ID, lock string, scan func(*sql.Rows, *T) error) ([]T, error) {
	return gather(jobIDs, func(part []int64) ([]T, error) {
		query := "SELECT " + columns + " FROM " + s.through(table, "PRIMARY") + " WHERE job_id IN " + placeholders(len(part)) + s.locking(lock)
		return selectPlain(s, scan, query, bind(nil, part)...)
	})
}

func selectPlain[T any](s *Session, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := s.db.Statement.ConnPool.QueryContext(s.db.Statement.Context, query, args...)
	if err != nil {
		return nil, stores.Explain(err)
	}
	defer rows.Close()
	var found []T
	var row T
	for rows.Next() {
		if err := scan(rows, &row); err != nil {
			return nil, stores.Explain(err)
		}
		if found == nil {
			found = make([]T, 0, len(args)) // Most of these queries find one row for each id that they bind.
		}
		found = append(found, row)
	}
	return found, stores.Explain(rows.Err())
}
