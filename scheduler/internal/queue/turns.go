package queue

import (
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Executions take turns at their job's lock. None is ever stranded, because while any waits, an
// unfinished execution of its job is flagged as awaited. The flag is set under that row's lock, and
// the transaction that ends the execution reads it under the same lock and passes the job's lock on.
// A job that has nothing waiting pays nothing for this.

// EnqueueInTurn stores new executions of one job, made by NewWork and not begun, that wait for the
// job's lock and are never skipped for it. They get it in the order of their ids, the first at once if it is
// free. Those of a job that allows overlap wait for nothing. Nodes are woken after the commit.
//
// The caller holds the job's mark. The works' queue keys are out of date afterwards.
func (q *Queue) EnqueueInTurn(session *store.Session, j *catalog.Job, works ...*store.Work) error {
	return q.enqueueInLane(session, j, store.Guaranteed, works)
}

func (q *Queue) enqueueInLane(session *store.Session, j *catalog.Job, lane store.Lane, works []*store.Work) error {
	if !j.ForbidsOverlap {
		session.AfterCommit(q.WakeTakers)
		return q.Enqueue(session, works...)
	}
	for _, work := range works {
		work.Slot, work.Lane = store.WaitingSlot(work.ExecutionID), lane
	}
	if err := q.Enqueue(session, works...); err != nil {
		return err
	}
	return q.passLock(session, j.ID)
}

// passLock gives a job's lock to the next in turn if it is free, and otherwise flags its holder.
func (q *Queue) passLock(session *store.Session, jobID store.ID) error {
	for {
		next, err := session.NextInTurn(jobID)
		if next == nil {
			return err
		}
		switch holder, err := session.LockHolder(jobID); {
		case err != nil:
			return err
		case holder != nil && givesWay(holder, next):
			if err := session.StepAside(holder); err != nil {
				return err
			}
			continue
		case holder != nil && holder.Awaited:
			return nil
		case holder != nil:
			return session.SetAwaited(holder.QueueKey)
		}
		locked, err := session.LockQueueRows([]store.QueueKey{next.QueueKey})
		if err != nil {
			return err
		}
		if len(locked) > 0 { // Otherwise it has just been cancelled.
			session.AfterCommit(q.WakeTakers)
			return session.EndWait(&locked[0], 0, q.clock.Millis())
		}
	}
}

// givesWay reports whether the holder is a backfill's next time that a pool or a freeze has kept from
// starting, and the other is one that goes ahead of such.
func givesWay(holder, next *store.QueueRow) bool {
	return holder.InBackfill() && holder.Slot == 0 && holder.Owner == "" && holder.StartedAt == 0 && next.Lane != store.LastInTurn
}

// passLocks follows the deletion of finished executions' rows.
func (q *Queue) passLocks(session *store.Session, finished []*store.Work) error {
	for _, work := range finished {
		if work.Awaited {
			if err := q.passLock(session, work.JobID); err != nil {
				return err
			}
		}
	}
	return nil
}
