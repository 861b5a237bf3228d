package scheduler

import (
	"context"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// cutRangesAtEnds cuts the SKIPPED and MISSED ranges that cross an end of a period, so that each
// piece lies wholly inside or wholly outside it.
func (s *Scheduler) cutRangesAtEnds(ctx context.Context, q store.ExecutionQuery) error {
	for _, at := range []int64{q.From, q.To} {
		for more := at != 0 && q.From < q.To; more; {
			ranges, err := s.store.Session(ctx).RangesAcross(q, at, store.BatchSize)
			if err != nil {
				return err
			}
			for _, row := range ranges {
				err := s.store.Transact(ctx, func(session *store.Session) error { return s.cutRange(session, row, at) })
				if err != nil {
					return err
				}
			}
			more = len(ranges) > 0
		}
	}
	return nil
}

// cutRange ends a range before a time, and gives its later due times a row of their own. The engine
// extends only a range that the next due time follows straight on from, so never the shortened one.
func (s *Scheduler) cutRange(session *store.Session, found store.Execution, at int64) error {
	if _, err := session.LockMarks(found.JobID); err != nil {
		return err
	}
	rows, err := session.LockExecutions(found.ID)
	if err != nil || len(rows) == 0 || rows[0].LastScheduledAt < at {
		return err
	}
	earlier, later := rows[0], rows[0]
	earlier.LastScheduledAt, later.ScheduledAt, later.DueCount, err = s.dueTimesAround(session, &rows[0], at)
	if err != nil {
		return err
	}
	earlier.DueCount -= later.DueCount
	later.ID, later.ListedAt = s.ids.Next(s.clock.Millis()), later.ScheduledAt
	if earlier.BeginsRun() {
		later.RootID = 0 // The run stays with the piece that has its id.
	}
	if err := session.ExtendGaps([]store.Execution{earlier}); err != nil {
		return err
	}
	return session.AddExecutions([]store.Execution{later})
}

// dueTimesAround gives a range's last due time before a time, its first from then on, and how many
// it has from then on.
func (s *Scheduler) dueTimesAround(session *store.Session, row *store.Execution, at int64) (before, next, count int64, err error) {
	owner, err := session.DueTimesOwner(row)
	if err != nil {
		return 0, 0, 0, err
	}
	version, err := session.JobVersionAt(owner, row.LastScheduledAt-1)
	if err != nil {
		return 0, 0, 0, err
	}
	// The due times of a rate or a delay are evenly spaced.
	every := max((row.LastScheduledAt-row.ScheduledAt)/max(row.DueCount-1, 1), 1)
	count = (row.LastScheduledAt-at)/every + 1
	next = row.LastScheduledAt - (count-1)*every
	before = next - every
	if version != nil {
		times, err := s.schedules.Parse(version.Definition.Schedule, version.AnchorAt)
		if err != nil {
			return 0, 0, 0, err
		}
		if times.Spec().Kind == schedule.Cron {
			before, next = ledger.Previous(times, at), ledger.Next(times, at-1)
			count = times.Count(instant(at-1), instant(row.LastScheduledAt))
		}
	}
	// Whatever the schedule says today, both pieces stay within the range and on their own side.
	return min(max(before, row.ScheduledAt), at-1), min(next, row.LastScheduledAt), max(min(count, row.DueCount-1), 1), nil
}
