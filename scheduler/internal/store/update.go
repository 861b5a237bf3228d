package store

// mostCases bounds the values that one statement gives a column, since a CASE is searched from its top for every row.
const mostCases = 128

// column reads the value that one row should have in the named column.
type column[T any] struct {
	name  string
	value func(*T) any
}

// idColumn reads the id that tells one row of an update from the others.
type idColumn[T any] struct {
	name string
	id   func(*T) ID
}

// updateEach gives every row its own values, with one statement for many rows.
func updateEach[T any](s *Session, table string, rows []T, size func(*T) int, key idColumn[T], columns ...column[T]) error {
	matching := func(part []T) string {
		ids := make([]int64, len(part))
		for i := range part {
			ids[i] = int64(key.id(&part[i]))
		}
		return key.name + " IN " + list(ids)
	}
	for part := range statements(s, rows, BatchSize, size) {
		if err := updateMatching(s, table, part, matching, key, columns...); err != nil {
			return err
		}
	}
	return nil
}

// updateMatching updates at most a batch of rows, which matching finds by the table's primary key.
func updateMatching[T any](s *Session, table string, rows []T, matching func([]T) string, key idColumn[T], columns ...column[T]) error {
	var update statement
	opener := "UPDATE " + s.through(table, "PRIMARY") + " SET "
	for _, col := range columns {
		usual, cases := casesOf(rows, key, col)
		if len(cases) > mostCases {
			if err := updateMatching(s, table, rows[:len(rows)/2], matching, key, columns...); err != nil {
				return err
			}
			return updateMatching(s, table, rows[len(rows)/2:], matching, key, columns...)
		}
		update.write(opener + col.name + " = ")
		update.writeChoice(key.name, cases, usual)
		opener = ", "
	}
	update.write(" WHERE " + matching(rows))
	return s.exec(string(update.text), update.args...)
}

// writeChoice writes an expression that gives the rows of each case its value, and all others the usual one.
func (st *statement) writeChoice(key string, cases []valueCase, usual any) {
	if len(cases) == 0 {
		st.writeValue(usual)
		return
	}
	st.write("CASE")
	for _, c := range cases {
		st.write(" WHEN " + key + " IN " + list(c.ids) + " THEN ")
		st.writeValue(c.value)
	}
	st.write(" ELSE ")
	st.writeValue(usual)
	st.write(" END")
}

// valueCase is a value, with the ids of the rows that are to have it.
type valueCase struct {
	value any
	ids   []int64
}

// casesOf groups rows by their value in a column. The middle row's value is taken as the usual one, and needs no list of ids.
func casesOf[T any](rows []T, key idColumn[T], col column[T]) (usual any, cases []valueCase) {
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
		cases[position].ids = append(cases[position].ids, int64(key.id(&rows[i])))
	}
	return usual, cases
}
