package scheduler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// chartHistory is how long tallies, and what nodes said of themselves, outlast a shorter retention.
const chartHistory = 48 * time.Hour

// pruning is Belfry's own system job.
func (s *Scheduler) pruning() []job.Definition {
	handler := job.NewHandler(PruneKey, "Delete history that is older than the retention time", s.prune)
	return []job.Definition{handler, handler.SystemJob(store.PruningName, job.Cron("17 * * * *", "UTC"), struct{}{},
		job.Description("Deletes old executions, attempts and logs. Each job's latest executions stay."))}
}

// KeptSince is the time before which history expires, but for each job's latest executions.
func (s *Scheduler) KeptSince() time.Time { return s.Now().Add(-s.config.Retention) }

func (s *Scheduler) prune(ctx context.Context, _ struct{}) error {
	before := s.KeptSince().UnixMilli()
	session := s.store.Session(ctx)
	// A backfill's executions do not push a job's others out of its latest.
	others, backfilled := s.pickExpired(session, before, false), s.pickExpired(session, before, true)
	pick := func(rows []store.Execution) ([]store.Execution, error) {
		first, err := others(rows)
		if err != nil {
			return nil, err
		}
		second, err := backfilled(rows)
		return append(first, second...), err
	}
	erased, err := s.eraseAll(ctx, store.ExecutionQuery{To: before}, pick)
	job.From(ctx).SetResult(fmt.Sprintf("Deleted %d executions.", erased))
	if err != nil {
		return err
	}
	if err := s.eraseOrphanedLogs(ctx, before); err != nil {
		return err
	}
	if err := s.forgetTaskKeys(ctx); err != nil {
		return err
	}
	if err := session.ForgetRequests(s.Now().Add(-requestMemory).UnixMilli()); err != nil {
		return err
	}
	if err := session.DropIncidentsOfDeletedJobs(); err != nil {
		return err
	}
	before = min(before, s.Now().Add(-chartHistory).UnixMilli())
	if err := session.ForgetOutcomes(before); err != nil {
		return err
	}
	if err := s.forgetFreezes(ctx, before); err != nil {
		return err
	}
	if err := s.forgetWorkersHandlers(ctx, before); err != nil {
		return err
	}
	return session.ForgetNodes(before)
}

// pickExpired picks among the executions of backfills, or among the others, those that are not among their job's latest.
func (s *Scheduler) pickExpired(session *store.Session, before int64, inBackfill bool) picker {
	// keepFrom is the place of each job's oldest execution that stays, or 0 if all of them do.
	keepFrom := map[ID]int64{}
	return func(rows []store.Execution) ([]store.Execution, error) {
		rows = slices.DeleteFunc(slices.Clone(rows), func(row store.Execution) bool { return row.InBackfill() != inBackfill })
		var unknown []ID
		for _, row := range rows {
			if _, known := keepFrom[row.JobID]; !known {
				keepFrom[row.JobID], unknown = 0, append(unknown, row.JobID)
			}
		}
		oldestKept, err := session.NthNewest(unknown, s.config.KeepLatest, inBackfill)
		if err != nil {
			return nil, err
		}
		for _, row := range oldestKept {
			keepFrom[row.JobID] = row.ListedAt
		}
		// A job that was deleted by mistake has the retention time to come back with its latest executions.
		longGone, err := session.JobsDeletedBefore(before, unknown)
		if err != nil {
			return nil, err
		}
		for _, id := range longGone {
			keepFrom[id] = store.Never
		}
		return keepStepsOfKeptRuns(session, slices.DeleteFunc(rows, func(row store.Execution) bool {
			// A task may have waited or been retried for longer than the retention time, and its outcome must still be seen.
			taskEndedSince := row.IsTask() && row.FinishedAt >= before
			return row.ListedAt >= keepFrom[row.JobID] || row.LastScheduledAt >= before || taskEndedSince
		}))
	}
}

// eraseOrphanedLogs deletes log lines that reached the database after their execution was deleted.
func (s *Scheduler) eraseOrphanedLogs(ctx context.Context, before int64) error {
	for after := ID(0); ; {
		orphans, next, err := s.store.Session(ctx).OrphanedLogs(after, before)
		if err == nil && len(orphans) > 0 {
			err = s.erase(ctx, orphans)
		}
		if err != nil || next == 0 {
			return err
		}
		after = next
	}
}
