package running

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file keeps tasks out of the way of jobs, however many there are.

// hurryPause is how long tasks are left alone while a burst of due times is starting.
const hurryPause = 10 * time.Millisecond

// shareOfTasks is how many of a node's or a worker's slots all tasks together may take.
func shareOfTasks(slots int) int { return max(slots/2, 1) }

// openToTasks is how many slots a line's tasks may take. All tasks together have half of the node's
// slots, and a tenth of those is kept for the handlers that have no task running.
func (s *attempts) openToTasks(line store.Line) int {
	if len(s.byID)-s.usedSlots > mostUnrecorded/5 {
		return 0
	}
	share := shareOfTasks(s.limit)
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

// taskLines is what the taker last read of the lines of tasks. The rows that have left a line stay in
// MySQL's index for a while, and whoever reads from the front must pass them all. So while a long line
// drains, the taker goes on from where it was, and returns to the fronts only now and then.
type taskLines struct {
	fronts     map[store.Line]int64
	readAt     time.Duration // An uptime.
	isDraining bool          // The last page of some line was full.
	areStale   bool          // The taker's present look goes by the fronts of an earlier one.
}

// frontsLife is how long the fronts serve while a line drains.
const frontsLife = 200 * time.Millisecond

// readTaskFronts also tells the loop that admits arrivals which handlers have ready tasks in the queue.
func (t *taker) readTaskFronts(session *store.Session) error {
	t.tasks.areStale = t.tasks.isDraining && t.clock.Uptime()-t.tasks.readAt < frontsLife
	t.tasks.isDraining = false
	if t.tasks.areStale {
		return nil
	}
	fronts, err := session.TaskLineFronts()
	if err != nil {
		return err
	}
	t.tasks = taskLines{fronts: fronts, readAt: t.clock.Uptime()}
	waiting, now := map[string]bool{}, t.clock.Millis()
	for line, notBefore := range fronts {
		if line.Pool == "" && notBefore <= now {
			waiting[line.Need] = true
		}
		if reading := t.readings[line]; reading != nil && !reading.passedRefused {
			reading.after = store.Place{}
		}
	}
	t.handlersWithWaitingTasks.Store(&waiting)
	return nil
}

// goOnDraining has the next page of a line start after the last task that this node took from a full
// page, and reports whether it does. It leaves alone a reading that has just gone back to the front.
// Otherwise one that keeps meeting tasks which it may not start would never see the front again.
func (r *reading) goOnDraining(page []store.Place, result takings, now time.Duration) bool {
	if r.beganAt == now {
		return false
	}
	for _, place := range slices.Backward(page) {
		if result.left[place.QueueKey] {
			r.after = place
			return true
		}
	}
	return false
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
