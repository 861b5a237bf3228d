package store

import (
	"iter"
	"slices"

	"gorm.io/gorm/clause"
)

// BatchSize is the most rows that one statement touches. It stays under the length at which
// MariaDB turns an IN list into a subquery.
const BatchSize = 500

const (
	statementBytes = 1 << 20 // Far below max_allowed_packet, even with every byte escaped.
	sqliteRows     = 16      // The driver binds values in quadratic time.
)

// statements splits rows so that no statement is too long. size counts a row's unbounded texts.
func statements[T any](s *Session, rows []T, most int, size func(*T) int) iter.Seq[[]T] {
	if !s.onMySQL() {
		most = sqliteRows
	}
	return func(yield func([]T) bool) {
		start, bytes := 0, 0
		for i := range rows {
			bytes += size(&rows[i])
			if i+1 == len(rows) || i+1-start == most || bytes > statementBytes {
				if !yield(rows[start : i+1]) {
					return
				}
				start, bytes = i+1, 0
			}
		}
	}
}

func small[T any](*T) int { return 0 }

func insert[T any](s *Session, rows []T, size func(*T) int, clauses ...clause.Expression) error {
	for part := range statements(s, rows, BatchSize, size) {
		if err := failure(s.db.Clauses(clauses...).Create(part)); err != nil {
			return err
		}
	}
	return nil
}

// keepExisting makes an insert safe to repeat after a commit whose reply was lost.
var keepExisting = clause.OnConflict{DoNothing: true}

// deleteWhere deletes by the leading column of a table's primary key.
func (s *Session) deleteWhere(table, condition string, args ...any) error {
	return failure(s.db.Exec(s.deleteFrom(table)+" WHERE "+condition, args...))
}

func (s *Session) deleteFrom(table string) string {
	if s.onMySQL() {
		return "DELETE " + table + " FROM " + s.through(table, "PRIMARY")
	}
	return "DELETE FROM " + table
}

// gather runs a query for any number of ids, a batch at a time and in the order that locks go by.
func gather[T any](ids []ID, query func([]int64) ([]T, error)) ([]T, error) {
	var rows []T
	for part := range slices.Chunk(keys(ids), BatchSize) {
		found, err := query(part)
		if err != nil {
			return nil, err
		}
		rows = joined(rows, found)
	}
	return rows, nil
}

// joined appends more rows to some. It copies nothing in the usual case, in which one batch finds them all.
func joined[T any](rows, more []T) []T {
	if rows == nil {
		return more
	}
	return append(rows, more...)
}

// keys sorts ids and drops repeats. The driver binds plain integers without reflection.
func keys(ids []ID) []int64 {
	plain := make([]int64, len(ids))
	for i, id := range ids {
		plain[i] = int64(id)
	}
	slices.Sort(plain)
	return slices.Compact(plain)
}
