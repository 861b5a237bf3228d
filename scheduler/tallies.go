package scheduler

import (
	"time"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// deleteFromHistory deletes executions and takes them out of the tallies, so that the overview's
// numbers stay those of the lists that they link to.
func (s *Scheduler) deleteFromHistory(session *store.Session, ids []ID) error {
	rows, err := session.LockOutcomes(ids)
	if err != nil {
		return err
	}
	charted := s.firstChartedHour().UnixMilli()
	var outcomes []store.Outcome
	for i, row := range rows {
		if max(row.ListedAt, row.LastScheduledAt) < charted {
			continue
		}
		byHour, err := s.byHour(session, &rows[i])
		if err != nil {
			return err
		}
		outcomes = append(outcomes, store.Outcome{JobID: row.JobID, Status: row.Status, Count: row.DueCount, ListedAt: row.ListedAt, ByHour: byHour})
	}
	if err := session.DeleteExecutions(ids); err != nil {
		return err
	}
	return session.Untally(outcomes)
}

func (s *Scheduler) firstChartedHour() time.Time {
	return s.Now().Truncate(time.Hour).Add(-23 * time.Hour)
}

// byHour is nil for a row within one hour.
func (s *Scheduler) byHour(session *store.Session, row *store.Execution) (map[int64]int64, error) {
	if row.DueCount <= 1 || store.HourOf(row.ListedAt) == store.HourOf(row.LastScheduledAt) {
		return nil, nil
	}
	owner, err := session.DueTimesOwner(row)
	if err != nil {
		return nil, err
	}
	version, err := session.JobVersionAt(owner, row.LastScheduledAt-1)
	if err != nil || version == nil {
		return nil, err
	}
	// A schedule that only a newer version can read must not keep history from being deleted.
	if times, unreadable := s.schedules.Parse(version.Definition.Schedule, version.AnchorAt); unreadable == nil {
		return ledger.ByHour(times, row.ListedAt, row.LastScheduledAt, row.DueCount), nil
	}
	return nil, nil
}
