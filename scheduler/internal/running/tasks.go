package running

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file keeps tasks out of the way of jobs, however many there are.

// hurryPause is how long tasks are left alone while a burst of due times is starting.
const hurryPause = 10 * time.Millisecond

// openToTasks is how many slots a line's tasks may take. All tasks together have half of the node's
// slots, and a tenth of those is kept for the handlers that have no task running.
func (s *attempts) openToTasks(line store.Line) int {
	if len(s.byID)-s.usedSlots > mostUnrecorded/5 {
		return 0
	}
	share := max(s.limit/2, 1)
	open := share - s.taskSlots
	if s.tasksByHandler[line.Need] > 0 {
		open -= share / 10
	}
	return min(open, s.freeLocked()-s.reserved())
}

// recordTasks is record for the endings of tasks, so that no job's outcome waits behind thousands of them.
func (r *Runner) recordTasks(ctx context.Context) {
	for writes := r.taskEndings.Take(ctx, store.BatchSize); writes != nil; writes = r.taskEndings.Take(ctx, store.BatchSize) {
		r.yieldToDueTimes(ctx, writes[0].madeAt)
		if !r.recordOrPutBack(ctx, "storing the outcomes of tasks", writes) {
			return
		}
	}
}

// noteWaitingTasks tells the loop that admits arrivals which handlers have ready tasks in the queue.
func (t *taker) noteWaitingTasks(fronts map[store.Line]int64) {
	waiting, now := map[string]bool{}, t.clock.Millis()
	for line, notBefore := range fronts {
		if line.HasTasks() && line.Pool == "" && notBefore <= now {
			waiting[line.Need] = true
		}
	}
	t.handlersWithWaitingTasks.Store(&waiting)
}

// freeTasksOfLostPool lets tasks go on whose pool was deleted while they were being enqueued. No place would ever come for them.
func (t *taker) freeTasksOfLostPool(session *store.Session, lines []store.Line) (freed bool, err error) {
	for _, line := range lines {
		if !line.HasTasks() {
			continue
		}
		places, err := session.ReadyInLine(line, store.Place{}, t.clock.Millis(), store.BatchSize)
		if err != nil {
			return false, err
		}
		if err := session.TakeOutOfPool(line.Pool, keysOf(places)); err != nil {
			return false, err
		}
		freed = freed || len(places) > 0
	}
	return freed, nil
}

// tasksLast orders lines so that jobs' executions come first.
func tasksLast(a, b store.Line) int {
	switch {
	case a.HasTasks() == b.HasTasks():
		return 0
	case a.HasTasks():
		return 1
	}
	return -1
}
