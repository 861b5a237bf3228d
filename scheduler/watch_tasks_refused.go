package scheduler

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// A node leaves a task to the others if its own settings rule the task out, as when the URL is not an
// allowed one. If every node does so, the task waits for ever, and somebody must be told.

// refusalLookPause is how long other nodes have to take a task that the leader refuses.
const refusalLookPause = 30 * time.Second

// refusedTasks is what the leader last saw at the fronts of the lines of tasks.
type refusedTasks struct {
	lookedAt time.Time
	fronts   map[store.QueueKey]bool
	since    map[ID]time.Time // By kind, for those with a task that no node takes.
}

// refusedKinds gives the kinds with a task that this node refuses, and that has been first in its line since the look before.
func (w *taskWatch) refusedKinds(session *store.Session, lines map[store.Line]int64, now time.Time) (map[ID]time.Time, error) {
	last := w.refused
	if now.Sub(last.lookedAt).Abs() < refusalLookPause {
		return last.since, nil
	}
	seen := refusedTasks{lookedAt: now, fronts: map[store.QueueKey]bool{}, since: map[ID]time.Time{}}
	var unmoved []store.QueueKey
	for line, notBefore := range lines {
		if notBefore > now.UnixMilli() {
			continue
		}
		first, err := session.ReadyInLine(line, store.Place{}, now.UnixMilli(), 1)
		if err != nil {
			return nil, err
		}
		for _, place := range first {
			seen.fronts[place.QueueKey] = true
			if last.fronts[place.QueueKey] {
				unmoved = append(unmoved, place.QueueKey)
			}
		}
	}
	rows, err := session.QueueRowsAt(unmoved)
	if err != nil {
		return nil, err
	}
	works, err := session.WithExecutions(rows)
	if err != nil {
		return nil, err
	}
	for _, work := range works {
		if w.refusesTask(work) {
			seen.since[work.JobID] = last.lookedAt
		}
	}
	w.refused = seen
	return seen.since, nil
}

// refusesTask reports whether this node could run a task or pass it to a worker, but for its own settings.
func (s *Scheduler) refusesTask(work *store.Work) bool {
	catalog := s.node.Catalog
	return work.HasTasks() && catalog.HasRunner(work.Ability(), nil) && !catalog.CanTake(work)
}
