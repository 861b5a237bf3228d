package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// StartBackfill stores a backfill whose times are stored, and enqueues its first. The caller holds the job's mark.
func (q *Queue) StartBackfill(session *store.Session, b *store.Backfill) error {
	if err := session.AddBackfill(b); err != nil {
		return err
	}
	return q.feedBackfill(session, b, true)
}

// backfillMoved counts the outcomes of a backfill's executions, and enqueues its next times in their places.
func (q *Queue) backfillMoved(session *store.Session, id store.ID, ended []*store.Work) error {
	outcomes, err := outcomesOfTimes(session, ended)
	if err != nil || len(outcomes) == 0 {
		return err
	}
	return q.countInBackfill(session, id, outcomes, true)
}

func (q *Queue) countInBackfill(session *store.Session, id store.ID, outcomes []store.Status, mayEnqueue bool) error {
	b, err := session.LockBackfill(id)
	if b == nil || b.FinishedAt != 0 {
		return err
	}
	for _, status := range outcomes {
		switch status {
		case store.Success:
			b.Succeeded++
		case store.Failed:
			b.Failed++
		case store.Cancelled:
			b.Cancelled++
		default:
			b.Skipped++
		}
	}
	return q.feedBackfill(session, b, mayEnqueue)
}

// feedBackfill stores a locked backfill, after enqueueing the times that it has room for, or ending it.
func (q *Queue) feedBackfill(session *store.Session, b *store.Backfill, mayEnqueue bool) error {
	switch timesLeft := b.CancelledAt == 0 && b.Enqueued < b.Total; {
	case timesLeft && mayEnqueue:
		j, err := q.presentJob(session, b.JobID)
		if j != nil {
			err = q.enqueueNextTimes(session, j, b)
		}
		if err != nil {
			return err
		}
	case !timesLeft && b.Ended() == b.Enqueued:
		b.FinishedAt = q.clock.Millis()
	}
	return session.SaveBackfill(b)
}

func (q *Queue) enqueueNextTimes(session *store.Session, j *catalog.Job, b *store.Backfill) error {
	atOnce := b.AtOnce
	if j.ForbidsOverlap {
		atOnce = 1
	}
	room := atOnce - (b.Enqueued - b.Ended())
	if room <= 0 {
		return nil
	}
	times, err := session.BackfillTimes(b.ID, b.Enqueued, room)
	if err != nil {
		return err
	}
	now := q.clock.Millis()
	works := make([]*store.Work, len(times))
	for i, due := range times {
		// Like a manual run, it is listed at the time when it is made, and stands for no due time of the mark's.
		work := NewWork(j, q.IDs.Next(now), now)
		x := &work.Execution
		x.ManualID, x.Trigger, x.Actor, x.ScheduledAt, x.LastScheduledAt = store.BackfillManualID(x.ID), job.TriggerBackfill, b.Actor, due, due
		work.BacklogID, work.SetsNextDue = b.ID, false
		works[i], b.Enqueued, b.ReachedAt = work, b.Enqueued+1, due
	}
	return q.enqueueInLane(session, j, store.LastInTurn, works)
}

// CancelBackfill drops the times that a backfill has left, and cancels its unfinished executions. It
// reports false if the backfill is over, or has been cancelled already.
func (q *Queue) CancelBackfill(session *store.Session, id, jobID store.ID, actor string) (cancelled bool, err error) {
	if _, err := session.LockEveryRowOf(jobID); err != nil {
		return false, err
	}
	b, err := session.LockBackfill(id)
	if b == nil || b.FinishedAt != 0 || b.CancelledAt != 0 {
		return false, err
	}
	b.CancelledBy, b.CancelledAt = actor, q.clock.Millis()
	if err := q.feedBackfill(session, b, false); err != nil {
		return false, err
	}
	session.AfterCommit(q.WakeHolders)
	// The runs go first, or cancelling a root would start its clean-up steps.
	if err := q.cancelRunsOf(session, b); err != nil {
		return false, err
	}
	rows, err := session.LockEveryRowOf(jobID)
	if err != nil {
		return false, err
	}
	return true, q.Cancel(session, slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.BacklogID != id }))
}
