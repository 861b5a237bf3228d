package firing

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// turn is one job's due times that cannot simply be given its lock.
type turn struct {
	job   *catalog.Job
	kept  []ledger.Decision // Missed ones that fire_all is to run.
	works []*store.Work
}

// addTurns tells the ledger where an unfinished execution is no reason to skip a due time. That is
// always so under queue and replace. Under forbid, a backfill or a catch-up would starve the job, so
// one due time may wait behind each of their executions. Only one that outlasts a second overlaps it.
func (s *settlement) addTurns(situation *ledger.Situation, j *catalog.Job, blocker *store.QueueRow) error {
	situation.CatchesUpAll, situation.CatchingUp = j.CatchesUpAll, blocker != nil && blocker.CatchesUpAll()
	if j.WaitsForLock() && !j.IsDelay() {
		situation.ForbidsOverlap = false
		return nil
	}
	if blocker == nil {
		return nil
	}
	if blocker.BacklogID == 0 {
		if wasPushedInto(situation.Mark.NextDueAt, j, blocker) {
			situation.Blocker = nil
		}
		return nil
	}
	waiting, err := s.session.WaitingByOverlap(j.ID, 0, 1)
	if len(waiting) == 0 || waiting[0].ExpectedAt < blocker.ExpectedAt {
		situation.Blocker = nil
	} else {
		situation.Blocker.OverlapsThrough = s.now
	}
	return err
}

// wasPushedInto reports whether a running execution is of the due time just before another, and started
// late because it waited behind a backfill or a catch-up. It might have ended in time otherwise, so the
// other waits for it. A job that always outlasts its interval falls further behind with each such wait,
// until a due time is skipped, and the usual rule then holds again.
func wasPushedInto(due int64, j *catalog.Job, blocker *store.QueueRow) bool {
	waitedForLock := blocker.Awaited && blocker.ExpectedAt > blocker.NotBefore
	return waitedForLock && blocker.StartedAt != 0 && !blocker.Manual && !j.IsDelay() && ledger.Next(j.Schedule, blocker.NotBefore) == due
}

// turnFor is nil for a plan whose executions need not wait, as most are.
func (s *settlement) turnFor(j *catalog.Job, plan ledger.Plan, blocker *store.QueueRow) *turn {
	var kept []ledger.Decision
	runs := 0
	for _, decision := range plan.Decisions {
		if decision.Kept {
			kept = append(kept, decision)
		} else if decision.Status == store.Queued {
			runs++
		}
	}
	mustWait := j.ForbidsOverlap && (runs > 1 || runs == 1 && blocker != nil)
	if len(kept) == 0 && !mustWait {
		return nil
	}
	t := &turn{job: j, kept: kept}
	s.turns = append(s.turns, t)
	return t
}

// storeTurns enqueues each job's missed due times before its later ones.
func (s *settlement) storeTurns() error {
	for _, t := range s.turns {
		if len(t.kept) > 0 {
			if err := s.Queue.AddToCatchUp(s.session, t.job.ID, t.kept); err != nil {
				return err
			}
		}
		regular := t.works
		// The one catch-up of fire_once waits for the lock, and neither replaces nor is skipped.
		if i := slices.IndexFunc(regular, func(w *store.Work) bool { return w.Execution.Trigger == job.TriggerCatchUp }); i >= 0 {
			if err := s.Queue.EnqueueInTurn(s.session, t.job, regular[i]); err != nil {
				return err
			}
			regular = slices.Delete(regular, i, i+1)
		}
		if len(regular) > 0 {
			if err := s.Queue.EnqueueByOverlap(s.session, t.job, regular...); err != nil {
				return err
			}
		}
	}
	return nil
}

// stallCheckInterval is long, since a backlog stalls only seldom.
const stallCheckInterval = 2 * time.Second

// ResumeBacklogs is the leader's chore for backfills and catch-ups whose next time could not be enqueued
// when the last one ended, as on a node that is too old to read the job.
func (f *Firer) ResumeBacklogs(ctx context.Context) error {
	now := f.clock.Uptime()
	if now < time.Duration(f.nextStallCheck.Load()) {
		return nil
	}
	f.nextStallCheck.Store(int64(now + stallCheckInterval))
	stalled, err := f.Cluster.Store.Session(ctx).JobsWithStalledBacklogs()
	if err != nil {
		return err
	}
	for _, id := range stalled {
		err := f.Cluster.Transact(ctx, func(session *store.Session) error {
			if marks, err := session.LockFreeMarks(id); err != nil || len(marks) == 0 {
				return err
			}
			return f.Queue.ResumeBacklogs(session, id)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
