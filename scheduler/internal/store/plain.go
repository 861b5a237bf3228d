package store

import (
	"database/sql"
	"slices"
	"strings"
	"sync"

	"github.com/belfry/belfry/internal/base/stores"
)

// The statements that every run pays for use GORM's connection and bound values, but not its
// reflection, which cost more than all the rest of a run.

func (s *Session) exec(text string, args ...any) error {
	return stores.Explain(stores.Write(s.db, text, args...))
}

// insertion is a table's columns, with commas between. On MySQL the optional ones default to zero or empty.
type insertion struct{ table, columns, optional string }

// valueLists are the lists that inserts gather their values in. They would be an eighth of all that a run allocates.
var valueLists = sync.Pool{New: func() any { return new([]any) }}

// insertPlain inserts rows, each of which appends its values in the order of the columns.
func insertPlain[T any](s *Session, into insertion, rows []T, size func(*T) int, values func([]any, *T) []any) error {
	gathered := valueLists.Get().(*[]any)
	defer valueLists.Put(gathered)
	for part := range statements(s, rows, BatchSize, size) {
		*gathered = (*gathered)[:0]
		for i := range part {
			*gathered = values(*gathered, &part[i])
		}
		err := s.insertValues(into, *gathered)
		clear(*gathered)
		if err != nil {
			return err
		}
	}
	return nil
}

// insertValues inserts rows with one statement. It overwrites the list of their values.
func (s *Session) insertValues(into insertion, values []any) error {
	columns := strings.Split(into.columns, ", ")
	if s.onMySQL() {
		columns, values = withoutEmptyColumns(columns, values, strings.Split(into.optional, ", "))
	}
	const usualLength = 10
	insert := statement{text: make([]byte, 0, usualLength*len(values)), args: values[:0]}
	opener := "INSERT INTO " + into.table + " (" + strings.Join(columns, ", ") + ") VALUES "
	for row := range slices.Chunk(values, len(columns)) {
		insert.write(opener)
		insert.writeTuple(row)
		opener = ","
	}
	return s.exec(string(insert.text), insert.args...)
}

// withoutEmptyColumns drops the optional columns that are empty in every row. Parsing values is a
// fifth of what a run costs the server.
func withoutEmptyColumns(columns []string, args []any, optional []string) (keptColumns []string, keptArgs []any) {
	kept := make([]bool, len(columns))
	for position, name := range columns {
		kept[position] = !slices.Contains(optional, name)
		for i := position; i < len(args) && !kept[position]; i += len(columns) {
			kept[position] = args[i] != int64(0) && args[i] != "" && args[i] != false
		}
		if kept[position] {
			keptColumns = append(keptColumns, name)
		}
	}
	keptArgs = args[:0]
	for i, arg := range args {
		if kept[i%len(columns)] {
			keptArgs = append(keptArgs, arg)
		}
	}
	return keptColumns, keptArgs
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
		query := "SELECT " + columns + " FROM " + s.through(table, "PRIMARY") + " WHERE job_id IN " + list(part) + s.locking(lock)
		return selectAbout(s, len(part), scan, query)
	})
}

func selectPlain[T any](s *Session, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	return selectAbout(s, 1, scan, query, args...)
}

// selectAbout is selectPlain for a query that is expected to find about so many rows, if it finds any.
func selectAbout[T any](s *Session, expected int, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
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
			found = make([]T, 0, expected)
		}
		found = append(found, row)
	}
	return found, stores.Explain(rows.Err())
}
