package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// aheadOf is the time past which a settled due time can only have come from a clock that was wrong.
func aheadOf(now int64) int64 { return now + 2*coord.LargestClockGap.Milliseconds() }

// RewindJob brings back a job whose due times are settled up to a time in the future, because the
// cluster's clock was once ahead. Those due times then run when they really come. The executions
// that ran early stay in history as manual runs, and the skipped and missed times ahead are dropped.
func (s *Scheduler) RewindJob(ctx context.Context, id ID) (Job, error) {
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if d.mark.LastDueAt <= aheadOf(c.now) {
			return problem.New(problem.Conflict, "none of this job's due times is settled ahead of the clock")
		}
		return c.rewind(d)
	})
}

func (s *Scheduler) jobsSettledAhead(session *store.Session) ([]ID, error) {
	ids, err := session.JobsSettledPast(aheadOf(s.clock.Millis()))
	if err != nil {
		return nil, err
	}
	return keepJobsIn(session, session.Authority().Reach, ids, itself)
}

// RewindJobs is RewindJob for every job that needs it, and returns how many did.
func (s *Scheduler) RewindJobs(ctx context.Context) (count int, err error) {
	ids, err := s.jobsSettledAhead(s.store.Session(ctx))
	if err != nil {
		return 0, err
	}
	for part := range slices.Chunk(ids, store.BatchSize) {
		rewound := 0
		err := s.change(ctx, func(c *change) error {
			drafts, err := c.open(part...)
			drafts = slices.DeleteFunc(drafts, func(d *draft) bool { return d.mark.LastDueAt <= aheadOf(c.now) })
			for _, d := range drafts {
				if err := c.rewind(d); err != nil {
					return err
				}
			}
			rewound = len(drafts)
			return err
		})
		if err != nil {
			return count, err
		}
		count += rewound
	}
	return count, nil
}

func (c *change) rewind(d *draft) error {
	if err := c.endCatchUp(d, false); err != nil {
		return err
	}
	if err := c.rewindHistory(d); err != nil {
		return err
	}
	d.mark.LastDueAt, d.mark.AdmittedAt, d.mark.CatchUpAt, d.mark.GapID = c.now, 0, 0, 0
	d.AnchorAt = min(d.AnchorAt, c.now)
	if d.Enabled {
		times, err := c.schedules.Parse(d.Schedule, d.AnchorAt)
		if err != nil {
			return err
		}
		d.mark.NextDueAt = ledger.Next(times, c.now)
		if spec := times.Spec(); spec.Kind == schedule.Delay {
			d.mark.NextDueAt = ledger.AfterDelay(times, c.now)
		}
	}
	c.save(d, Rewound, "")
	c.movedWork = true
	return nil
}

// rewindHistory frees the job's future due times of the rows that they were given.
func (c *change) rewindHistory(d *draft) error {
	rows, err := c.session.LockEveryRowOf(d.ID)
	if err != nil {
		return err
	}
	for i := range rows {
		if rows[i].ExpectedAt > c.now && rows[i].Lane != store.Gathering {
			rows[i].NotBefore = c.now
		}
	}
	if err := c.session.SaveQueueRows(rows); err != nil {
		return err
	}
	last, err := c.session.LastDueRow(d.ID, c.now+1)
	if err != nil {
		return err
	}
	if last != nil && last.LastScheduledAt > c.now {
		times, err := c.schedules.Parse(d.Schedule, d.AnchorAt)
		if err != nil {
			return err
		}
		last.LastScheduledAt = max(last.ScheduledAt, ledger.Previous(times, c.now+1))
		last.DueCount = 1 + times.Count(instant(last.ScheduledAt), instant(last.LastScheduledAt))
		if err := c.session.ExtendGaps([]store.Execution{*last}); err != nil {
			return err
		}
	}
	return c.session.ClearFuture(d.ID, c.now, c.actor)
}
