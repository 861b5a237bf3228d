package store

import "strings"

// mostCases bounds the values that one statement gives a column, since a CASE is searched from its top for every row.
const mostCases = 128

// column reads the value that one row should have in the named column.
type column[T any] struct {
	name  string
	value func(*T) any
}

// updateEach gives every row its own values, with one statement for many rows.
func updateEach[T any](s *Session, table string, rows []T, size func(*T) int, key column[T], columns ...column[T]) error {
	matching := func(part []T) (condition string, args []any) {
		args = make([]any, len(part))
		for i := range part {
			args[i] = key.value(&part[i])
		}
		return key.name + " IN " + placeholders(len(part)), args
	}
	for part := range statements(s, rows, BatchSize, size) {
		if err := updateMatching(s, table, part, matching, key, columns...); err != nil {
			return err
		}
	}
	return nil
}

// updateMatching updates at most a batch of rows, which matching finds by the table's primary key.
func updateMatching[T any](s *Session, table string, rows []T, matching func([]T) (string, []any), key column[T], columns ...column[T]) error {
	sets := make([]string, len(columns))
	var args []any
	for position, col := range columns {
		usual, cases := casesOf(rows, key, col)
		if len(cases) > mostCases {
			if err := updateMatching(s, table, rows[:len(rows)/2], matching, key, columns...); err != nil {
				return err
			}
			return updateMatching(s, table, rows[len(rows)/2:], matching, key, columns...)
		}
		expression := "?"
		if len(cases) > 0 {
			var choice strings.Builder
			for _, c := range cases {
				choice.WriteString(" WHEN " + key.name + " IN " + placeholders(len(c.keys)) + " THEN ?")
				args = append(append(args, c.keys...), c.value)
			}
			expression = "CASE" + choice.String() + " ELSE ? END"
		}
		sets[position] = col.name + " = " + expression
		args = append(args, usual)
	}
	condition, keyArgs := matching(rows)
	return s.exec("UPDATE "+s.through(table, "PRIMARY")+" SET "+strings.Join(sets, ", ")+" WHERE "+condition, append(args, keyArgs...)...)
}

// valueCase is a value, with the keys of the rows that are to have it.
type valueCase struct {
	value any
	keys  []any
}

// casesOf groups rows by their value in a column. The middle row's value is taken as the usual one, and needs no list of keys.
func casesOf[T any](rows []T, key, col column[T]) (usual any, cases []valueCase) {
	usual = col.value(&rows[len(rows)/2])
	positions := map[any]int{}
	for i := range rows {
		value := col.value(&rows[i])
		if value == usual {
			continue
		}
		position, listed := positions[value]
		if !listed {
			position = len(cases)
			positions[value] = position
			cases = append(cases, valueCase{value: value})
		}
		cases[position].keys = append(cases[position].keys, key.value(&rows[i]))
	}
	return usual, cases
}
