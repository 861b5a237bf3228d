package running

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// write is an execution's new state on its way to SQL.
type write struct {
	work   *store.Work // Nothing changes it until then is called.
	hold   store.Hold
	madeAt time.Duration // An uptime.
	// then is called with the execution as it was stored, or nil if it is no longer this node's.
	then func(stored *store.Work)
}

// storeThen has an execution's state stored, however long SQL is away. No goroutine waits for that,
// since in a burst the collector would have thousands of their stacks to scan.
func (r *Runner) storeThen(hold store.Hold, work *store.Work, then func(stored *store.Work)) {
	w := &write{work: work, hold: hold, madeAt: r.clock.Uptime(), then: then}
	r.inboxOf(w).Push(w)
}

// storeUnder returns an execution as it was stored, or nil if the hold has ended or the node exits first.
func (r *Runner) storeUnder(hold store.Hold, work store.Work) *store.Work {
	answer := make(chan *store.Work, 1)
	r.storeThen(hold, &work, func(stored *store.Work) { answer <- stored })
	select {
	case stored := <-answer:
		return stored
	case <-r.life.Done():
		return nil
	}
}

// record stores endings in batches. A batch that fails is tried again; the handler never is.
func (r *Runner) record(ctx context.Context) {
	relay := loop.NewRelay(r.clock)
	defer relay.Wait()
	for writes := r.endings.Take(ctx, store.BatchSize); writes != nil; writes = r.endings.Take(ctx, store.BatchSize) {
		// A worker has no room for its next attempt until its ending is stored, so holding that back delays starts.
		if !slices.ContainsFunc(writes, func(w *write) bool { return store.IsWorker(w.hold.Owner) }) {
			r.yieldToDueTimes(ctx, writes[0].madeAt)
		}
		r.Cluster.NoteDelay(r.clock.Uptime() - writes[0].madeAt)
		relay.Go(func() { r.recordOrPutBack(ctx, "storing outcomes", writes) })
	}
}

// recordOrPutBack reports false if ctx ended after a failure.
func (r *Runner) recordOrPutBack(ctx context.Context, doing string, writes []*write) bool {
	failed, err := loop.Isolate(writes, func(writes []*write) error { return r.recordBatch(ctx, doing, writes) })
	if err == nil {
		return true
	}
	r.Cluster.Report(doing, err)
	if !loop.Pause(ctx, r.clock, loop.RetryPause, nil) {
		return false
	}
	r.tryAgain(failed)
	return true
}

// inboxOf is that of the loop that stores a write.
func (r *Runner) inboxOf(w *write) *loop.Inbox[*write] {
	switch {
	case w.work.Split != nil:
		return r.splits
	case w.work.IsPart():
		return r.partEndings
	case w.work.HasTasks():
		return r.taskEndings
	}
	return r.endings
}

// tryAgain counts the writes' waits afresh, since it was not the node's own load that held them up.
func (r *Runner) tryAgain(writes []*write) {
	for _, w := range writes {
		w.madeAt = r.clock.Uptime()
		r.inboxOf(w).Push(w)
	}
}

// longestYield bounds how long an ending waits for due times to start.
const longestYield = 600 * time.Millisecond

// yieldToDueTimes lets a burst of due times start before the endings of those that have are stored.
// The two share the database, and only a start can be late.
func (r *Runner) yieldToDueTimes(ctx context.Context, oldest time.Duration) {
	for r.Firer.Hurried() && r.attempts.recording() < mostUnrecorded*2/3 && r.clock.Uptime()-oldest < longestYield {
		if !loop.Pause(ctx, r.clock, 10*time.Millisecond, nil) {
			return
		}
	}
}

// markPause is how long a write waits for its job's mark between tries.
const markPause = 100 * time.Millisecond

func (r *Runner) recordBatch(ctx context.Context, doing string, batch []*write) error {
	var free, heldBack, waitingForWholes []*write
	var accepted map[*write]*store.Work
	var marks []store.Mark
	err := r.Cluster.WriteHistory(ctx, doing, func(session *store.Session) (err error) {
		free, waitingForWholes, err = holdBackByWholes(session, batch)
		if err != nil {
			return err
		}
		free, heldBack, err = holdBackByMarks(session, free)
		if err != nil {
			return err
		}
		holds := make([]store.Hold, len(free))
		for i, w := range free {
			holds[i] = w.hold
		}
		current, err := session.LockHolds(holds)
		if err != nil {
			return err
		}
		accepted = make(map[*write]*store.Work, len(free))
		works := make([]*store.Work, 0, len(free))
		for _, w := range free {
			if row := current[w.hold]; row != nil {
				work := *w.work // The transaction may be run again.
				work.Cancelled, work.SetsNextDue = row.Cancelled, row.SetsNextDue
				work.Awaited, work.Replaced = row.Awaited, row.Replaced
				accepted[w] = &work
				works = append(works, &work)
			}
		}
		marks, err = r.Queue.Save(session, works)
		return err
	})
	if err != nil {
		return err
	}
	r.Firer.NextDuesSet(marks)
	r.wakeReaders(accepted)
	for _, w := range free {
		if r.Tracer == nil && w.work.Execution.Status == store.Success {
			w.then(accepted[w])
		} else {
			go w.then(accepted[w]) // It may wait, for the process log or for a lookup that its span needs.
		}
	}
	if len(waitingForWholes) > 0 {
		r.clock.AfterFunc(wholePause, func() { r.tryAgain(waitingForWholes) })
	}
	if len(heldBack) > 0 {
		r.clock.AfterFunc(markPause, func() { r.tryAgain(heldBack) })
	}
	return nil
}

// holdBackByMarks locks the marks that finishing delays will move. A write whose mark someone else has,
// such as a long import, is held back so that the others need not wait.
func holdBackByMarks(session *store.Session, writes []*write) (free, heldBack []*write, err error) {
	movesMark := func(w *write) bool { return w.work.SetsNextDue && w.work.Execution.Status.Finished() }
	var jobIDs []store.ID
	for _, w := range writes {
		if movesMark(w) {
			jobIDs = append(jobIDs, w.hold.JobID)
		}
	}
	marks, err := session.LockFreeMarks(jobIDs...)
	for _, w := range writes {
		if movesMark(w) && !slices.ContainsFunc(marks, func(m store.Mark) bool { return m.JobID == w.hold.JobID }) {
			heldBack = append(heldBack, w)
		} else {
			free = append(free, w)
		}
	}
	return free, heldBack, err
}

// briefAttempt is so short that nobody can have opened its log meanwhile.
const briefAttempt = 50 * time.Millisecond

func (r *Runner) wakeReaders(stored map[*write]*store.Work) {
	var watched []store.ID
	for _, work := range stored {
		if ended := work.EndedAttempt; ended == nil || ended.Number > 1 || ended.FinishedAt-ended.StartedAt > briefAttempt.Milliseconds() {
			watched = append(watched, work.ExecutionID)
		}
	}
	r.Cluster.Notices.Moved(watched...)
}
