package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"
)

// Traceparent is a row of traceparents: the span of the request that asked for a manual run or a task.
// It has a table of its own so that, with tracing off, no row is wider and no query reads more.
type Traceparent struct {
	ExecutionID ID
	Value       string
}

// Origin is the execution that all of this one's trace follows from: its run's root, its whole, or itself.
func (e *Execution) Origin() ID { return cmp.Or(e.RootID, e.Part.Of, e.ID) }

// MayBeRequested is false for the id of a due time's execution, which never has a traceparent.
func (id ID) MayBeRequested() bool { return id&dueHalf == 0 }

// SaveTraceparent does nothing with an empty value.
func (s *Session) SaveTraceparent(id ID, value string) error {
	if value == "" {
		return nil
	}
	return s.saveTraceparents([]Traceparent{{id, value}})
}

// SaveTraceparentsOf stores those that the tasks have. A task that replaces another under its id replaces this too.
func (s *Session) SaveTraceparentsOf(tasks []*NewTask) error {
	var rows []Traceparent
	for _, task := range tasks {
		if task.Traceparent != "" {
			rows = append(rows, Traceparent{task.ExecutionID, task.Traceparent})
		}
	}
	return s.saveTraceparents(rows)
}

func (s *Session) saveTraceparents(rows []Traceparent) error {
	for part := range slices.Chunk(rows, BatchSize) {
		var args []any
		for _, row := range part {
			args = append(args, int64(row.ExecutionID), row.Value)
		}
		tuples := strings.TrimSuffix(strings.Repeat("(?,?),", len(part)), ",")
		if err := s.exec("REPLACE INTO belfry_traceparents (execution_id, traceparent) VALUES "+tuples, args...); err != nil {
			return err
		}
	}
	return nil
}

// Traceparents returns those that some executions have, by their ids.
func (s *Session) Traceparents(ids []ID) (map[ID]string, error) {
	scan := func(rows *sql.Rows, row *Traceparent) error { return rows.Scan((*int64)(&row.ExecutionID), &row.Value) }
	rows, err := gather(ids, func(part []int64) ([]Traceparent, error) {
		return selectPlain(s, scan, "SELECT execution_id, traceparent FROM belfry_traceparents WHERE execution_id IN "+list(part))
	})
	values := make(map[ID]string, len(rows))
	for _, row := range rows {
		values[row.ExecutionID] = row.Value
	}
	return values, err
}

// deleteTraceparents goes before the deletion of at most BatchSize executions.
func (s *Session) deleteTraceparents(ids []ID) error {
	if !slices.ContainsFunc(ids, ID.MayBeRequested) {
		return nil
	}
	return s.deleteWhere("belfry_traceparents", "execution_id IN ?", keys(ids))
}
