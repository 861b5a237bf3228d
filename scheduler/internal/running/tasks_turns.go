package running

import (
	"cmp"
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file shares the slots of tasks among their handlers. If the oldest task always went first, a
// flood of one handler's tasks would keep every other handler waiting until it had drained.

// taskTurns remembers in which order the handlers last had a task begun by the taker.
type taskTurns struct {
	count  int64
	latest map[string]int64 // By handler. The lower the number, the longer ago.
}

func (t *taskTurns) note(begun []*store.Work) {
	if t.latest == nil {
		t.latest = map[string]int64{}
	}
	for _, work := range begun {
		if work.HasTasks() {
			t.count++
			t.latest[work.Need] = t.count
		}
	}
}

// runningTasks counts the tasks that have a slot on this node, by handler.
func (s *attempts) runningTasks() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.tasksByHandler)
}

// sortFairly reorders the tasks that end a list of executions, so that each free slot goes to the
// handler with the fewest running. Of two such handlers, it goes to the one whose turn was longer ago.
func sortFairly(works []*store.Work, running map[string]int, latestTurns map[string]int64) {
	first := slices.IndexFunc(works, func(work *store.Work) bool { return work.HasTasks() })
	if first < 0 {
		return
	}
	tasks := works[first:]
	if !slices.ContainsFunc(tasks, func(task *store.Work) bool { return task.Need != tasks[0].Need }) {
		return
	}
	listed, ahead := map[string]int{}, make(map[*store.Work]int, len(tasks))
	for _, task := range tasks {
		ahead[task] = running[task.Need] + listed[task.Need]
		listed[task.Need]++
	}
	slices.SortStableFunc(tasks, func(a, b *store.Work) int {
		return cmp.Or(cmp.Compare(ahead[a], ahead[b]), cmp.Compare(latestTurns[a.Need], latestTurns[b.Need]))
	})
}
