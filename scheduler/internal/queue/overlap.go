package queue

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// EnqueueByOverlap is EnqueueInTurn for due times and manual runs, which the job's overlap policy may
// skip. Under queue the oldest are skipped past the job's limit. Under replace only the newest is
// kept, and the execution that it waits for is cancelled.
func (q *Queue) EnqueueByOverlap(session *store.Session, j *catalog.Job, works ...*store.Work) error {
	if err := q.enqueueInLane(session, j, store.ByOverlap, works); err != nil {
		return err
	}
	switch j.Overlap {
	case store.OverlapQueue:
		return q.skipOldest(session, j.ID, j.MaxWaiting, store.QueueFull)
	case store.OverlapReplace:
		if err := q.skipOldest(session, j.ID, 1, store.Replaced); err != nil {
			return err
		}
		return q.replaceHolder(session, j.ID)
	}
	return nil
}

// skipOldest leaves only the newest of the executions that wait under a job's overlap policy.
func (q *Queue) skipOldest(session *store.Session, jobID store.ID, keep int, reason store.Reason) error {
	for {
		excess, err := session.WaitingByOverlap(jobID, keep, store.BatchSize)
		if err != nil || len(excess) == 0 {
			return err
		}
		holder, err := session.LockHolder(jobID)
		if err != nil {
			return err
		}
		if excess, err = session.LockQueueRows(store.KeysOf(excess)); err != nil {
			return err
		}
		works, err := session.WithExecutions(excess)
		if err != nil {
			return err
		}
		if err := q.skipBehind(session, works, holder, reason); err != nil {
			return err
		}
	}
}

// skipBehind ends locked executions that have not begun. The holder is nil if it is not why.
func (q *Queue) skipBehind(session *store.Session, works []*store.Work, holder *store.QueueRow, reason store.Reason) error {
	now := q.clock.Millis()
	for _, work := range works {
		finish(work, store.Skipped, now)
		work.Execution.Reason = reason
		if holder != nil {
			work.Execution.BlockerID, work.BlockedSince = holder.ExecutionID, cmp.Or(holder.StartedAt, now)
		}
	}
	if holder != nil {
		if err := session.SetBlocker(store.IDsOf(works, func(w *store.Work) store.ID { return w.ExecutionID }), holder.ExecutionID); err != nil {
			return err
		}
	}
	_, err := q.Save(session, works)
	return err
}

// replaceHolder cancels what a job's waiting execution waits for, unless that is part of a backfill or of fire_all.
func (q *Queue) replaceHolder(session *store.Session, jobID store.ID) error {
	waiting, err := session.WaitingByOverlap(jobID, 0, 1)
	if err != nil || len(waiting) == 0 {
		return err
	}
	holder, err := session.LockHolder(jobID)
	if holder == nil {
		return err
	}
	rows := []store.QueueRow{*holder}
	if holder.Slot != 0 { // The job allowed overlap until lately, so there may be more.
		if rows, err = session.LockEveryRowOf(jobID); err != nil {
			return err
		}
	}
	rows = slices.DeleteFunc(rows, func(row store.QueueRow) bool { return row.WaitsForLock() || row.BacklogID != 0 || row.Cancelled })
	for i := range rows {
		rows[i].Replaced = true
		if err := session.SetReplaced(rows[i].QueueKey); err != nil {
			return err
		}
	}
	session.AfterCommit(q.WakeHolders)
	return q.Cancel(session, rows)
}

// noteReplacement gives a replaced execution its reason. One that never began counts as skipped.
func noteReplacement(w *store.Work) {
	if x := &w.Execution; w.Replaced && x.Status == store.Cancelled {
		x.Reason = store.Replaced
		if x.StartedAt == 0 {
			x.Status = store.Skipped
		}
	}
}

// rearrange has the waiting executions of changed jobs follow the change, and returns the jobs' rows
// as they then are. It locks those of a job whose executions take turns, so that none of them moves,
// and no next one is made from the old definition, until the change has committed.
func (q *Queue) rearrange(session *store.Session, changed []store.Job) ([]store.QueueRow, error) {
	ids := store.IDsOf(changed, func(j store.Job) store.ID { return j.ID })
	rows, err := session.QueueRowsOf(ids...)
	if err != nil {
		return nil, err
	}
	takesTurns := map[store.ID]bool{}
	for _, row := range rows {
		if row.WaitsForLock() || row.Awaited || row.BacklogID != 0 || row.FrozenBy != 0 {
			takesTurns[row.JobID] = true
		}
	}
	if len(takesTurns) == 0 {
		return rows, nil
	}
	for i := range slices.Backward(changed) { // A job that changed twice is as it was last.
		if takesTurns[changed[i].ID] {
			delete(takesTurns, changed[i].ID)
			if err := q.rearrangeJob(session, &changed[i]); err != nil {
				return nil, err
			}
		}
	}
	return session.QueueRowsOf(ids...)
}

func (q *Queue) rearrangeJob(session *store.Session, changed *store.Job) error {
	j, err := q.catalog.Read(changed)
	if err != nil {
		return err
	}
	rows, err := session.LockEveryRowOf(j.ID)
	if err != nil {
		return err
	}
	if !j.Enabled {
		if err := q.skipDisabled(session, j, rows); err != nil {
			return err
		}
	}
	switch {
	case j.Overlap == store.OverlapQueue:
		return q.skipOldest(session, j.ID, j.MaxWaiting, store.QueueFull)
	case !j.ForbidsOverlap:
		return q.endAllWaits(session, j.ID)
	}
	return nil
}

// skipDisabled skips a disabled job's due times that wait their turn or for a freeze, and have not begun.
// Manual runs, backfills and steps go on.
func (q *Queue) skipDisabled(session *store.Session, j *catalog.Job, rows []store.QueueRow) error {
	works, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool {
		return row.Owner != "" || !row.WaitsForLock() && row.BacklogID == 0 && row.FrozenBy == 0 && j.Overlap != store.OverlapQueue
	}))
	if err != nil {
		return err
	}
	works = slices.DeleteFunc(works, func(w *store.Work) bool {
		x := &w.Execution
		return x.StartedAt != 0 || x.Trigger != job.TriggerSchedule && x.Trigger != job.TriggerCatchUp
	})
	return q.skipBehind(session, works, nil, store.Disabled)
}

// endAllWaits is for a job that now allows overlap. The caller has locked its rows.
func (q *Queue) endAllWaits(session *store.Session, jobID store.ID) error {
	rows, err := session.QueueRowsOf(jobID)
	if err != nil {
		return err
	}
	for i := range rows {
		if row := &rows[i]; row.WaitsForLock() {
			if err := session.EndWait(row, row.ExecutionID, q.clock.Millis()); err != nil {
				return err
			}
		}
	}
	session.AfterCommit(q.WakeTakers)
	return nil
}
