package store

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
)

// TaskState is where the Tasks page says that a task stands.
type TaskState string

// The states. A task that succeeded or was cancelled is in none.
const (
	TaskWaiting TaskState = "waiting" // For its time, for a node or for a retry.
	TaskRunning TaskState = "running"
	TaskFailed  TaskState = "failed"
)

// Statuses are those that a task in the state can have.
func (state TaskState) Statuses() []Status {
	return map[TaskState][]Status{TaskWaiting: {Queued, Retrying}, TaskRunning: {Running}, TaskFailed: {Failed}}[state]
}

// TaskQuery picks tasks of some kinds. Any other field that is zero does not narrow it.
type TaskQuery struct {
	Kinds       []ID
	State       TaskState
	Key         string
	KeyIsPrefix bool
	After       *TaskPosition
}

// TaskPosition is a task's place in a list. A search is in the order of keys, and any other list has the
// newest first. ListedAt is 0 in the lists that are read from the queue, which has only ids to go by.
type TaskPosition struct {
	Key      string `json:"k,omitempty" gorm:"column:task_key"`
	ListedAt int64  `json:"t,omitempty"`
	ID       ID     `json:"i"`
	Kind     ID     `json:"h"`
}

// HasTasksIn reports whether a task has been enqueued in one of some groups.
func (s *Session) HasTasksIn(groups authority.Groups) (bool, error) {
	query := s.db.Table("belfry_task_kinds")
	if !groups.All() {
		query = query.Where("folded_group IN ?", groups.Folded())
	}
	found, err := pluck[ID](query.Limit(1), "id")
	return len(found) > 0, err
}

// taskIndex is the stretch of an index that has some kinds' tasks in one state.
type taskIndex struct {
	rows     *gorm.DB
	id       string // The column that has a task's id.
	isByTime bool   // The id comes after listed_at in it.
}

func (s *Session) tasksIn(state TaskState, kinds ...ID) taskIndex {
	switch state {
	case TaskWaiting: // LENGTH keeps SQLite off the index on owner.
		return taskIndex{rows: s.from("belfry_queue", "PRIMARY").Where("job_id IN ? AND LENGTH(owner) = 0", keys(kinds)), id: "slot"}
	case TaskRunning: // The sum keeps SQLite off the primary key, where these few are among all that wait.
		return taskIndex{rows: s.from("belfry_queue", "queue_lines").Where("owner > '' AND job_id + 0 IN ?", keys(kinds)), id: "slot"}
	case TaskFailed:
		failures := make([]string, len(kinds))
		for i, kind := range kinds {
			failures[i] = failureKey(kind, Failed)
		}
		return taskIndex{s.from("belfry_executions", "executions_mishap").Where("mishap IN ?", failures), "manual_id", true}
	}
	return taskIndex{s.from("belfry_executions", "executions_due").Where("job_id IN ?", keys(kinds)), "manual_id", true}
}

// countUpTo reads at most limit rows.
func (s *Session) countUpTo(rows *gorm.DB, limit int) (int64, error) {
	return count(s.db.Table("(?) AS counted", rows.Select("1").Limit(limit)))
}

// forEachKind runs one query for each kind, many to a statement.
func forEachKind[T any](s *Session, kinds []ID, queryOf func(kind ID) *gorm.DB) (rows []T, err error) {
	one := "(?)"
	if !s.onMySQL() {
		one = "SELECT * FROM (?)"
	}
	for part := range slices.Chunk(kinds, jobsPerUnion) {
		queries := make([]any, len(part))
		for i, kind := range part {
			queries[i] = queryOf(kind)
		}
		found, err := all[T](s.db.Raw(strings.Join(slices.Repeat([]string{one}, len(part)), " UNION ALL "), queries...))
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// CountTasksByKind counts each kind's tasks in a state. It stops at limit for each, except for those that
// are running, which the nodes' slots keep few.
func (s *Session) CountTasksByKind(kinds []ID, state TaskState, limit int) (map[ID]int64, error) {
	type kindCount struct {
		Kind  ID
		Total int64
	}
	var rows []kindCount
	var err error
	if state == TaskRunning {
		rows, err = all[kindCount](s.tasksIn(state, kinds...).rows.Select("job_id AS kind, COUNT(*) AS total").Group("job_id"))
	} else {
		rows, err = forEachKind[kindCount](s, kinds, func(kind ID) *gorm.DB {
			return s.db.Table("(?) AS counted", s.tasksIn(state, kind).rows.Select("1").Limit(limit)).Select(kind.String() + " AS kind, COUNT(*) AS total")
		})
	}
	counts := make(map[ID]int64, len(rows))
	for _, row := range rows {
		counts[row.Kind] = row.Total
	}
	return counts, err
}

// CountMatchingTasks counts the tasks that match, up to limit.
func (s *Session) CountMatchingTasks(q TaskQuery, limit int) (int64, error) {
	if q.Key == "" {
		return s.countUpTo(s.tasksIn(q.State, q.Kinds...).rows, limit)
	}
	matches, err := s.searchTasks(q)
	if err != nil {
		return 0, err
	}
	return s.countUpTo(matches, limit)
}

// ListTasks returns the places of the next tasks that match.
func (s *Session) ListTasks(q TaskQuery, limit int) ([]TaskPosition, error) {
	if q.Key != "" {
		matches, err := s.searchTasks(q)
		if err != nil {
			return nil, err
		}
		var after []any
		if q.After != nil {
			matches, after = matches.Where("task_key >= ?", q.After.Key), []any{q.After.Key, q.After.Kind, q.After.ID}
		}
		matches = matches.Select("task_key, execution_id AS id, kind_id AS kind")
		return all[TaskPosition](keyset(matches, []string{"task_key", "kind_id", "execution_id"}, after, false).Limit(limit))
	}
	if q.State == TaskRunning {
		return all[TaskPosition](s.tasksIn(q.State, q.Kinds...).newest(q.After, "job_id", limit))
	}
	found, err := forEachKind[TaskPosition](s, q.Kinds, func(kind ID) *gorm.DB { return s.tasksIn(q.State, kind).newest(q.After, kind.String(), limit) })
	slices.SortFunc(found, func(a, b TaskPosition) int {
		return cmp.Or(cmp.Compare(b.ListedAt, a.ListedAt), cmp.Compare(b.ID, a.ID))
	})
	return found[:min(len(found), limit)], err
}

// newest picks the places of the next tasks. kind is an expression that gives their kind.
func (index taskIndex) newest(after *TaskPosition, kind string, limit int) *gorm.DB {
	rows, columns, order := index.rows, index.id+" AS id, "+kind+" AS kind", []string{index.id}
	if index.isByTime {
		columns, order = columns+", listed_at", []string{"listed_at", index.id}
	}
	var position []any
	if after != nil && index.isByTime {
		rows, position = rows.Where("listed_at <= ?", after.ListedAt), []any{after.ListedAt, after.ID}
	} else if after != nil {
		position = []any{after.ID}
	}
	return keyset(rows.Select(columns), order, position, true).Limit(limit)
}

// searchTasks picks the tasks that match a query with a key, with the columns of belfry_tasks. No index has both
// keys and states, so it reads through whichever of the two has fewer rows, and looks the other up.
func (s *Session) searchTasks(q TaskQuery) (*gorm.DB, error) {
	last := q.Key
	if q.KeyIsPrefix {
		last += string(unicode.MaxRune)
	}
	const fits = "task_key BETWEEN ? AND ?"
	byKey := func() *gorm.DB { return s.from("belfry_tasks", "tasks_key").Where(fits, q.Key, last) }
	for _, depth := range []int{probeDepth, 50 * probeDepth} {
		withKey, err := s.countUpTo(byKey(), depth)
		if err != nil {
			return nil, err
		}
		inState, err := s.countUpTo(s.tasksIn(q.State, q.Kinds...).rows, int(withKey))
		if err != nil {
			return nil, err
		}
		if inState < withKey {
			index := s.tasksIn(q.State, q.Kinds...)
			keyed := index.rows.Select(index.id + " AS execution_id, job_id AS kind_id, (SELECT task_key FROM belfry_tasks WHERE belfry_tasks.execution_id = " + index.id + ") AS task_key")
			return s.db.Table("(?) AS keyed", keyed).Where(fits, q.Key, last), nil
		}
		if withKey < int64(depth) {
			break
		}
	}
	matches := byKey().Where("kind_id IN ?", keys(q.Kinds))
	if q.State != "" {
		matches = matches.Where("(SELECT status FROM belfry_executions WHERE id = execution_id) IN ?", q.State.Statuses())
	}
	return matches, nil
}

// AttemptEndedAfter returns those of the executions that have an attempt which ended, other than in success, after a time.
func (s *Session) AttemptEndedAfter(ids []ID, at int64) ([]ID, error) {
	return gather(ids, func(part []int64) ([]ID, error) {
		return pluck[ID](s.from("belfry_attempts", "PRIMARY").Where("execution_id IN ? AND finished_at > ?", part, at), "execution_id")
	})
}
