package queue

import (
	"fmt"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// catchUp is a job's locked row of missed due times, while one transaction works on it.
type catchUp struct {
	*Queue
	row     *store.CatchUp
	session *store.Session
	job     *catalog.Job // Nil if a newer version has stored it.
	givenUp Gaps
}

// withCatchUp locks a job's catch-up, lets change it, and stores it with the times that were given up.
func (q *Queue) withCatchUp(session *store.Session, jobID store.ID, change func(*catchUp) error) (err error) {
	c := &catchUp{Queue: q, session: session}
	if c.row, err = session.LockCatchUp(jobID); err != nil {
		return err
	}
	if c.job, err = q.presentJob(session, jobID); err != nil {
		return err
	}
	if err := change(c); err != nil {
		return err
	}
	if err := session.SaveCatchUp(c.row); err != nil || len(c.givenUp.Added) == 0 {
		return err
	}
	return q.StoreGaps(session, c.givenUp)
}

// AddToCatchUp keeps missed due times of a job, which then run one after another. The caller holds the job's mark.
func (q *Queue) AddToCatchUp(session *store.Session, jobID store.ID, missed []ledger.Decision) error {
	return q.withCatchUp(session, jobID, func(c *catchUp) error {
		for _, times := range missed {
			c.add(times)
		}
		return c.feed()
	})
}

func (q *Queue) catchUpMoved(session *store.Session, jobID store.ID, _ []*store.Work) error {
	return q.withCatchUp(session, jobID, func(c *catchUp) error {
		c.row.Stalled = true
		return c.feed()
	})
}

// EndCatchUp gives up the missed due times that a job has yet to run: as skipped if it is being disabled, and otherwise as missed.
func (q *Queue) EndCatchUp(session *store.Session, jobID store.ID, disabling bool) error {
	if rows, err := session.CatchUpsOf(jobID); err != nil || len(rows) == 0 {
		return err
	}
	if _, err := session.LockEveryRowOf(jobID); err != nil {
		return err
	}
	return q.withCatchUp(session, jobID, func(c *catchUp) error { return c.giveUpBefore(store.Never, disabling) })
}

// usualWait is how long a catch-up may take to reach a node. The oldest time of a long catch-up is always
// close to its late limit when it is enqueued, so without this allowance a busy cluster would run none.
const usualWait = 5 * time.Second

// MissIfTooLate ends a locked catch-up of fire_all that has passed its late limit while it waited in
// the queue, as when every node was down. It reports whether it did, and the caller then saves the work.
func (q *Queue) MissIfTooLate(work *store.Work, now int64) bool {
	x := &work.Execution
	if !work.CatchesUpAll() || x.Attempt > 0 || now-work.NotBefore <= usualWait.Milliseconds() {
		return false
	}
	rules, err := q.catalog.Rules(work.Policy)
	if err != nil || rules.LateLimit == 0 || now <= x.ScheduledAt+rules.LateLimit {
		return false
	}
	finish(work, store.Missed, now)
	x.Reason = store.Overloaded
	if work.Pool != "" {
		x.Reason = store.PoolFull
	}
	return true
}

func (c *catchUp) add(missed ledger.Decision) {
	if n := len(c.row.Spans); n > 0 {
		last := &c.row.Spans[n-1]
		if last.Reason == missed.Reason && last.Version == c.job.Version && ledger.Next(c.job.Schedule, last.Last) == missed.First {
			last.Last, last.Count = missed.Last, last.Count+missed.Count
			return
		}
	}
	c.row.Spans = append(c.row.Spans, store.Span{First: missed.First, Last: missed.Last, Count: missed.Count, Reason: missed.Reason, Version: c.job.Version})
}

// feed gives up what is not to run after all, and enqueues the oldest of the rest unless one is unfinished.
func (c *catchUp) feed() error {
	if c.job == nil {
		return nil
	}
	var oldestKept int64
	switch {
	case !c.job.Enabled || !c.job.CatchesUpAll:
		oldestKept = store.Never
	case c.job.LateLimit > 0 && c.row.Stalled:
		oldestKept = c.clock.Millis() - c.job.LateLimit
	}
	if err := c.giveUpBefore(oldestKept, !c.job.Enabled); err != nil || len(c.row.Spans) == 0 || !c.row.Stalled {
		return err
	}
	oldest, _, err := c.takeBefore(c.row.Spans[0].First + 1)
	if err != nil {
		return err
	}
	id, err := c.idFor(oldest.First)
	if err != nil {
		return err
	}
	work := NewWork(c.job, id, oldest.First)
	work.Execution.Trigger, work.BacklogID = job.TriggerCatchUp, c.job.ID
	work.NotBefore = c.clock.Millis() // Its old due time must not put it ahead of other jobs' work.
	work.ExpectedAt, c.row.Stalled = work.NotBefore, false
	return c.EnqueueInTurn(c.session, c.job, work)
}

// idFor is a due time's usual id. If that is taken it is another of the same instant, which keeps the order.
func (c *catchUp) idFor(due int64) (store.ID, error) {
	marks, err := c.session.Marks(c.job.ID)
	if err != nil {
		return 0, err
	}
	id := store.DueID(marks[0].JobNumber, due)
	taken, err := c.session.ExistingExecutions([]store.ID{id})
	if len(taken) > 0 {
		id = new(store.IDs).Next(due)
	}
	return id, err
}

func (c *catchUp) giveUpBefore(limit int64, disabling bool) error {
	now := c.clock.Millis()
	for c.job != nil && len(c.row.Spans) > 0 && c.row.Spans[0].First < limit {
		span, times, err := c.takeBefore(limit)
		if err != nil {
			return err
		}
		x := NewExecution(c.job, c.IDs.Next(now), span.First)
		x.Status, x.Reason, x.DueCount, x.LastScheduledAt, x.FinishedAt = store.Missed, span.Reason, span.Count, span.Last, now
		if disabling {
			x.Status, x.Reason = store.Skipped, store.Disabled
		}
		c.givenUp.Added = append(c.givenUp.Added, x)
		c.givenUp.Outcomes = append(c.givenUp.Outcomes, store.Outcome{
			JobID: x.JobID, ExecutionID: x.ID, Status: x.Status, Reason: x.Reason, Count: x.DueCount, ListedAt: x.ListedAt, At: now,
			ByHour: ledger.ByHour(times, span.First, span.Last, span.Count),
		})
	}
	return nil
}

// takeBefore cuts the due times before a limit off the oldest span, which begins before it.
func (c *catchUp) takeBefore(limit int64) (taken store.Span, times *schedule.Schedule, err error) {
	rest := &c.row.Spans[0]
	if times, err = c.scheduleOf(rest); err != nil {
		return taken, nil, err
	}
	taken = *rest
	if rest.Last < limit {
		c.row.Spans = c.row.Spans[1:]
		return taken, times, nil
	}
	taken.Last = ledger.Previous(times, limit)
	taken.Count = 1 + times.Count(time.UnixMilli(taken.First), time.UnixMilli(taken.Last))
	rest.First, rest.Count = ledger.Next(times, taken.Last), rest.Count-taken.Count
	return taken, times, nil
}

// scheduleOf is the job's schedule as it was when the times were missed, since its calendar may have changed.
func (c *catchUp) scheduleOf(span *store.Span) (*schedule.Schedule, error) {
	if span.Version == c.job.Version {
		return c.job.Schedule, nil
	}
	versions, err := c.session.JobVersions(c.job.ID, span.Version, 1)
	if err != nil {
		return nil, err
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("job %s has lost its version %d", c.job.ID, span.Version)
	}
	return c.catalog.Schedules.Parse(versions[0].Definition.Schedule, versions[0].AnchorAt)
}
