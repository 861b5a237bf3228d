package scheduler

import (
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// WaitCause is what an unfinished execution that is not running waits for.
type WaitCause string

// The causes.
const (
	ForLock    WaitCause = "lock"    // Wait.ExecutionID has its job's lock.
	ForFreeze  WaitCause = "freeze"  // Wait.Freeze holds it, and Wait.Until is when its group thaws.
	ForTime    WaitCause = "time"    // Wait.Until is when its retry is due, or its jitter is over.
	ForHandler WaitCause = "handler" // No node that takes work can run it.
	ForPool    WaitCause = "pool"    // Wait.Pool has no free place.
	ForNode    WaitCause = "node"    // Nothing holds it but a free slot.
)

// Wait is what an execution waits for. Of several causes, it has the one that must be cleared first.
type Wait struct {
	Cause WaitCause
	// What follows "waiting for". It has no time in it, since only the reader knows their zone.
	What        phrase.Phrase
	Until       time.Time // When the wait ends, if that is known.
	ExecutionID ID
	Pool        *Pool
	Freeze      *Freeze
}

// waiter is an unfinished execution that is not running.
type waiter struct {
	*Scheduler
	session *store.Session
	work    *store.Work
	now     int64
}

// waitCauses are asked in order. Each gives nil unless the execution waits for its cause.
var waitCauses = []func(waiter) (*Wait, error){
	waiter.forLock,
	waiter.forFreeze,
	waiter.forTime,
	waiter.forLabels,
	waiter.forWorker,
	waiter.forHandler,
	waiter.forSettings,
	waiter.forPool,
}

// waitOf is nil for an execution that is running or has finished.
func (s *Scheduler) waitOf(session *store.Session, row *store.Execution, queued *store.QueueRow) (*Wait, error) {
	switch {
	case queued == nil:
		return waitOfHeldBack(row), nil
	case queued.Lane == store.Gathering:
		return s.waitOfParts(session, row)
	case row.Status == Running || row.Status.Finished():
		return nil, nil
	}
	w := waiter{Scheduler: s, session: session, work: &store.Work{QueueRow: *queued, Execution: *row}, now: s.clock.Millis()}
	for _, cause := range waitCauses {
		if wait, err := cause(w); wait != nil || err != nil {
			return wait, err
		}
	}
	return &Wait{Cause: ForNode, What: phrase.New("a node to start it")}, nil
}

func (w waiter) forLock() (*Wait, error) {
	if !w.work.WaitsForLock() {
		return nil, nil
	}
	wait := &Wait{Cause: ForLock, What: phrase.New("an earlier execution of its job to end")}
	holder, err := w.session.Holder(w.work.JobID)
	if holder != nil {
		wait.ExecutionID = holder.ExecutionID
	}
	return wait, err
}

// forFreeze also finds the freeze that a retry is going to fall in.
func (w waiter) forFreeze() (*Wait, error) {
	freezes, err := w.session.Freezes()
	group, at := w.work.Execution.JobGroup, max(w.now, w.work.NotBefore)
	holding := freezes.Holding(&w.work.QueueRow, group, at)
	if holding == nil {
		return nil, err
	}
	wait := &Wait{Cause: ForFreeze, What: phrase.New("the end of the freeze"), Freeze: freezeFor(w.session.Authority(), *holding)}
	if wait.Freeze != nil && holding.Reason != "" {
		wait.What = phrase.New("the end of the freeze “%s”", holding.Reason)
	}
	wait.Until = instant(freezes.Periods(group, at, at)[0].Until)
	return wait, nil
}

func (w waiter) forTime() (*Wait, error) {
	switch {
	case w.work.NotBefore <= w.now:
		return nil, nil
	case w.work.Execution.Status == Retrying:
		return &Wait{Cause: ForTime, What: phrase.New("its retry to be due"), Until: instant(w.work.NotBefore)}, nil
	}
	return &Wait{Cause: ForTime, What: phrase.New("its time to start"), Until: instant(w.work.NotBefore)}, nil
}

func (w waiter) forHandler() (*Wait, error) {
	if w.work.Owner != "" {
		return nil, nil
	}
	jobID := w.work.Execution.JobID
	all, err := w.runnersOf(w.session, jobID)
	if err != nil || slices.ContainsFunc(all.of(jobID, w.work.Ability()), func(m member) bool { return !m.Drained && !m.Leaving }) {
		return nil, err
	}
	return &Wait{Cause: ForHandler, What: phrase.New("a node that can run it: none that takes work has its handler, with settings that let it run")}, nil
}

// forSettings is for a task, since the nodes report only which jobs they refuse.
func (w waiter) forSettings() (*Wait, error) {
	if !w.refusesTask(w.work) {
		return nil, nil
	}
	return &Wait{Cause: ForHandler, What: phrase.New("a node whose settings let it run, which those of this node do not")}, nil
}

func (w waiter) forPool() (*Wait, error) {
	if w.work.Pool == "" {
		return nil, nil
	}
	row, err := w.session.PoolNamed(w.work.Pool)
	if row == nil {
		return nil, err
	}
	taken, err := w.session.PlacesTaken()
	pool := poolOf(*row)
	pool.Running = taken[row.FoldedName]
	// A place is free for a moment between any two attempts, so the cause is the pool even then.
	return &Wait{Cause: ForPool, Pool: &pool, What: phrase.New("a place in the pool “%s”, which is running %d of %d", pool.Name, pool.Running, pool.Limit)}, err
}
