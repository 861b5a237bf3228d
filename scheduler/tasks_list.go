package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// TaskState is where a task stands. One that succeeded or was cancelled is in none.
type TaskState = store.TaskState

// The states of tasks.
const (
	TaskWaiting = store.TaskWaiting
	TaskRunning = store.TaskRunning
	TaskFailed  = store.TaskFailed
)

// TaskStates lists them in the order that a task goes through them.
func TaskStates() []TaskState { return []TaskState{TaskWaiting, TaskRunning, TaskFailed} }

// TaskFilter picks tasks. A zero field does not narrow it.
type TaskFilter struct {
	Handler, Group string
	State          TaskState
	Key            string
	KeyPrefix      string

	Limit  int
	Cursor string
}

// kindsIn lists the kinds of some groups that fit the filter.
func (f TaskFilter) kindsIn(session *store.Session, groups authority.Groups) ([]store.TaskKind, error) {
	if f.Group != "" {
		groups = groups.Intersection(authority.GroupsNamed(f.Group))
	}
	kinds, err := session.TaskKinds()
	return slices.DeleteFunc(kinds, func(kind store.TaskKind) bool {
		return !groups.Has(kind.Group) || f.Handler != "" && kind.Handler != strings.TrimSpace(f.Handler)
	}), err
}

func kindIDs(kinds []store.TaskKind) []ID {
	return store.IDsOf(kinds, func(kind store.TaskKind) ID { return kind.ID })
}

// queryIn gives the filter's query, narrowed to some groups.
func (f TaskFilter) queryIn(session *store.Session, groups authority.Groups) (store.TaskQuery, error) {
	var wrong problem.Fields
	q := store.TaskQuery{State: typed.Choice(&wrong, "state", f.State, "", TaskStates()...), Key: cmp.Or(f.Key, f.KeyPrefix), KeyIsPrefix: f.Key == ""}
	typed.Text(&wrong, "key", f.Key, TaskKeyLimit)
	typed.Text(&wrong, "key_prefix", f.KeyPrefix, TaskKeyLimit)
	if f.Key != "" && f.KeyPrefix != "" {
		wrong.Add("key_prefix", "cannot be given with a whole key")
	}
	if err := wrong.Err(); err != nil {
		return q, err
	}
	kinds, err := f.kindsIn(session, groups)
	q.Kinds = kindIDs(kinds)
	return q, err
}

// HasTasks reports whether a task has been enqueued in a group whose history the caller may see.
func (s *Scheduler) HasTasks(ctx context.Context) (bool, error) {
	session := s.store.Session(ctx)
	return session.HasTasksIn(session.Authority().ListHistory)
}

// TaskChoices lists the handlers and the groups that tasks can be filtered by.
func (s *Scheduler) TaskChoices(ctx context.Context) (handlers, groups []string, err error) {
	session := s.store.Session(ctx)
	kinds, err := TaskFilter{}.kindsIn(session, session.Authority().Reach)
	for _, kind := range kinds {
		handlers, groups = append(handlers, kind.Handler), append(groups, kind.Group)
	}
	slices.Sort(handlers)
	return slices.Compact(handlers), authority.GroupsNamed(groups...).Names(), err
}

// Tasks returns a page of tasks: in the order of their keys if the filter has a key or a prefix, and otherwise newest first.
func (s *Scheduler) Tasks(ctx context.Context, filter TaskFilter) (page.Of[Execution], error) {
	var list page.Of[Execution]
	session := s.store.Session(ctx)
	q, err := filter.queryIn(session, session.Authority().Reach)
	if err != nil {
		return list, err
	}
	if q.After, err = decodeCursor[store.TaskPosition](filter.Cursor); err != nil {
		return list, err
	}
	limit, err := pageSize(filter.Limit)
	if err != nil {
		return list, err
	}
	places, err := session.ListTasks(q, limit+1)
	if err != nil {
		return list, err
	}
	if len(places) > limit {
		places = places[:limit]
		list.Next = encodeCursor(places[limit-1])
	}
	rows, err := tasksAt(session, places, q.State)
	if err != nil {
		return list, err
	}
	list.Items, err = s.readerFor(ctx).listed(rows)
	return list, err
}

// listed is executions, with the keys and settings of those that are tasks.
func (r *reader) listed(rows []store.Execution) ([]Execution, error) {
	details, err := taskDetails(r.session, rows...)
	if err != nil {
		return nil, err
	}
	executions, err := r.executions(rows)
	for i := range executions {
		executions[i].Task = details[executions[i].ID]
	}
	return executions, err
}

func idsAt(places []store.TaskPosition) []ID {
	return store.IDsOf(places, func(place store.TaskPosition) ID { return place.ID })
}

// tasksAt reads tasks in the order of their places, without those that have left the state meanwhile.
func tasksAt(session *store.Session, places []store.TaskPosition, state TaskState) ([]store.Execution, error) {
	ids := idsAt(places)
	rows, err := session.Executions(ids...)
	slices.SortFunc(rows, func(a, b store.Execution) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return slices.DeleteFunc(rows, func(row store.Execution) bool {
		return state != "" && !slices.Contains(state.Statuses(), row.Status)
	}), err
}

// BoundedCount is a count that may have stopped short.
type BoundedCount struct {
	Count int64
	More  bool // There are more than Count.
}

// boundedBy reads a count that went up to one past the limit.
func boundedBy(count int64, limit int) BoundedCount {
	return BoundedCount{Count: min(count, int64(limit)), More: count > int64(limit)}
}

// TaskTally is how many of one group's tasks of one handler are in each state.
type TaskTally struct {
	Handler, Group string
	Counts         map[TaskState]BoundedCount
}

// tallyLimit is where the counts of each kind stop. The more kinds there are, the sooner, so that all together stay quick.
func tallyLimit(kinds int) int {
	switch {
	case kinds <= 50:
		return 10_000
	case kinds <= 500:
		return 1000
	}
	return 100
}

// TaskTallies counts the tasks of each handler and group that fit the filter's, and that have a task in any state.
// Those with failures come first.
func (s *Scheduler) TaskTallies(ctx context.Context, filter TaskFilter) ([]TaskTally, error) {
	session := s.store.Session(ctx)
	kinds, err := filter.kindsIn(session, session.Authority().Reach)
	if err != nil {
		return nil, err
	}
	tallies, limit := make([]TaskTally, len(kinds)), tallyLimit(len(kinds))
	for i, kind := range kinds {
		tallies[i] = TaskTally{Handler: kind.Handler, Group: kind.Group, Counts: map[TaskState]BoundedCount{}}
	}
	for _, state := range TaskStates() {
		counts, err := session.CountTasksByKind(kindIDs(kinds), state, limit+1)
		if err != nil {
			return nil, err
		}
		for i, kind := range kinds {
			if counts[kind.ID] > 0 {
				tallies[i].Counts[state] = boundedBy(counts[kind.ID], limit)
			}
		}
	}
	tallies = slices.DeleteFunc(tallies, func(tally TaskTally) bool { return len(tally.Counts) == 0 })
	failing := func(tally TaskTally) int64 { return min(tally.Counts[TaskFailed].Count, 1) }
	slices.SortFunc(tallies, func(a, b TaskTally) int {
		return cmp.Or(cmp.Compare(failing(b), failing(a)), strings.Compare(a.Handler, b.Handler), strings.Compare(a.Group, b.Group))
	})
	return tallies, nil
}

// TaskCountLimit is where CountTasks stops counting.
const TaskCountLimit = 100_000

// CountTasks counts the tasks that match a filter.
func (s *Scheduler) CountTasks(ctx context.Context, filter TaskFilter) (BoundedCount, error) {
	session := s.store.Session(ctx)
	q, err := filter.queryIn(session, session.Authority().Reach)
	if err != nil {
		return BoundedCount{}, err
	}
	count, err := session.CountMatchingTasks(q, TaskCountLimit+1)
	return boundedBy(count, TaskCountLimit), err
}
