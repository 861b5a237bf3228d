package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Backfill runs a job for the due times of a past period, in order.
type Backfill struct {
	BackfillRequest
	ID, JobID ID
	Actor     string
	// Status is Running until it is over, and then Cancelled, Failed if any of its executions did not succeed, or Success.
	Status Status
	// Count is how many due times it has. The rest count its executions.
	Count, Unfinished, Succeeded, Failed, Skipped, Cancelled int

	ReachedAt             time.Time // The latest due time that has become an execution.
	CancelledBy           string
	CancelRequested       bool
	CreatedAt, FinishedAt time.Time
}

// Done counts its executions that have an outcome.
func (b Backfill) Done() int { return b.Succeeded + b.Failed + b.Skipped + b.Cancelled }

func backfillOf(row *store.Backfill) Backfill {
	b := Backfill{
		BackfillRequest: BackfillRequest{From: instant(row.FromAt), To: instant(row.ToAt), Which: Which(row.Which), Parallel: row.AtOnce},
		ID:              row.ID, JobID: row.JobID, Actor: row.Actor, Count: row.Total, Unfinished: row.Enqueued - row.Ended(),
		Succeeded: row.Succeeded, Failed: row.Failed, Skipped: row.Skipped, Cancelled: row.Cancelled, ReachedAt: instant(row.ReachedAt),
		CancelledBy: row.CancelledBy, CancelRequested: row.CancelledAt != 0, CreatedAt: instant(row.CreatedAt), FinishedAt: instant(row.FinishedAt),
	}
	switch {
	case row.FinishedAt == 0:
		b.Status = Running
	case b.CancelRequested:
		b.Status = Cancelled
	case b.Failed+b.Cancelled > 0:
		b.Status = Failed
	default:
		b.Status = Success
	}
	return b
}

// BackfillPreview is what a backfill would run.
type BackfillPreview struct {
	Times    []time.Time // In order.
	InPeriod int         // How many due times the period has, chosen or not.
}

// PreviewBackfill changes nothing, and refuses what StartBackfill would.
func (s *Scheduler) PreviewBackfill(ctx context.Context, jobID ID, request BackfillRequest) (BackfillPreview, error) {
	plan, err := s.planBackfill(s.store.Session(ctx), jobID, request)
	if err != nil {
		return BackfillPreview{}, err
	}
	preview := BackfillPreview{Times: make([]time.Time, len(plan.times)), InPeriod: plan.inPeriod}
	for i, due := range plan.times {
		preview.Times[i] = instant(due)
	}
	return preview, nil
}

// StartBackfill begins a backfill, of a job that is enabled or not. Unless it is nil, seen is the count
// of the caller's preview, and any other count refuses the backfill.
func (s *Scheduler) StartBackfill(ctx context.Context, jobID ID, request BackfillRequest, seen *int) (Backfill, error) {
	keyed := keyedRequestIn(ctx, "backfill", jobID)
	return startOnce(ctx, s, keyed, s.Backfill, func() (Backfill, error) { return s.startBackfill(ctx, jobID, request, seen, keyed) })
}

func (s *Scheduler) startBackfill(ctx context.Context, jobID ID, request BackfillRequest, seen *int, keyed keyedRequest) (Backfill, error) {
	if err := s.writable(); err != nil {
		return Backfill{}, err
	}
	// The times are chosen and stored before the job's mark is locked, since there can be very many.
	plan, err := s.planBackfill(s.store.Session(ctx), jobID, request)
	if err != nil {
		return Backfill{}, err
	}
	if seen != nil && *seen != len(plan.times) {
		return Backfill{}, problem.New(problem.Conflict, "the number of due times has changed from %d to %d since the preview, so nothing was started", *seen, len(plan.times))
	}
	var started store.Backfill
	err = s.store.Transact(ctx, func(session *store.Session) error {
		started = plan.Backfill
		started.CreatedAt, started.Actor = s.clock.Millis(), audit.ActorOf(ctx).Name
		started.ID = s.ids.Next(started.CreatedAt)
		if err := session.AddBackfillTimes(started.ID, plan.times); err != nil {
			return err
		}
		row, err := plan.lockAndRecheck(session)
		if err != nil {
			return err
		}
		if err := keyed.remember(session, started.ID, started.CreatedAt); err != nil {
			return err
		}
		if err := session.Audit(ctx, jobEntry("job.backfill", row, describeBackfill(&started))); err != nil {
			return err
		}
		return s.node.Queue.StartBackfill(session, &started)
	})
	return backfillOf(&started), err
}

// lockAndRecheck refuses a plan that its job has outgrown. Of two requests at once, the second sees the first's backfill here.
func (p *backfillPlan) lockAndRecheck(session *store.Session) (*store.Job, error) {
	if _, err := session.LockMarks(p.JobID); err != nil {
		return nil, err
	}
	row, err := liveJobRow(session, p.JobID)
	if err != nil {
		return nil, err
	}
	if row.Schedule != p.job.Schedule {
		return nil, problem.New(problem.Conflict, "the job's schedule has just changed, so nothing was started")
	}
	others, err := session.BackfillsAcross(p.JobID, p.FromAt, p.ToAt)
	if err == nil && len(others) > len(p.earlier) {
		return nil, overlapsBackfill(&others[len(others)-1])
	}
	return row, err
}

func liveJobRow(session *store.Session, id ID) (*store.Job, error) {
	rows, err := session.Jobs(id)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 || rows[0].DeletedIn != 0 {
		return nil, noSuchJob(id)
	}
	return &rows[0], requireReach(session, rows[0].Group, noSuchJob(id))
}

func overlapsBackfill(other *store.Backfill) error {
	return problem.New(problem.Conflict, "%s is already backfilling part of that period: wait for that backfill, or cancel it", other.Actor)
}

func describeBackfill(b *store.Backfill) string {
	return fmt.Sprintf("%s – %s (%d)", instant(b.FromAt).Format(time.RFC3339), instant(b.ToAt).Format(time.RFC3339), b.Total)
}

func backfillRow(session *store.Session, id ID) (*store.Backfill, error) {
	row, err := session.Backfill(id)
	if err != nil {
		return nil, err
	}
	missing := problem.New(problem.NotFound, "there is no backfill %s", id.String())
	if row == nil {
		return nil, missing
	}
	return row, requireJob(session, row.JobID, missing)
}

// Backfill returns a backfill with its progress.
func (s *Scheduler) Backfill(ctx context.Context, id ID) (Backfill, error) {
	row, err := backfillRow(s.store.Session(ctx), id)
	if err != nil {
		return Backfill{}, err
	}
	return backfillOf(row), nil
}

// Backfills returns a page of a job's backfills, or for 0 of every job's, newest first.
func (s *Scheduler) Backfills(ctx context.Context, jobID ID, limit int, cursor string) (page.Of[Backfill], error) {
	var list page.Of[Backfill]
	before, err := decodeCursor[ID](cursor)
	if err != nil {
		return list, err
	}
	if limit, err = pageSize(limit); err != nil {
		return list, err
	}
	rows, err := s.store.Session(ctx).Backfills(authority.Of(ctx).Reach, jobID, *cmp.Or(before, new(ID(math.MaxInt64))), limit+1)
	if len(rows) > limit {
		rows = rows[:limit]
		list.Next = encodeCursor(rows[limit-1].ID)
	}
	for i := range rows {
		list.Items = append(list.Items, backfillOf(&rows[i]))
	}
	return list, err
}

// CancelBackfill drops the due times that a backfill has left, and cancels its unfinished executions.
func (s *Scheduler) CancelBackfill(ctx context.Context, id ID) (Backfill, error) {
	err := s.changeBackfill(ctx, id, "backfill.cancel", func(session *store.Session, b *store.Backfill) error {
		cancelled, err := s.node.Queue.CancelBackfill(session, id, b.JobID, audit.ActorOf(ctx).Name)
		if err == nil && !cancelled {
			return problem.New(problem.Conflict, "that backfill has already finished or been cancelled")
		}
		return err
	})
	if err != nil {
		return Backfill{}, err
	}
	return s.Backfill(ctx, id)
}

// DeleteBackfill cancels a backfill if it is not over, and forgets it. Its executions stay in history.
func (s *Scheduler) DeleteBackfill(ctx context.Context, id ID) error {
	return s.changeBackfill(ctx, id, "backfill.delete", func(session *store.Session, b *store.Backfill) error {
		if _, err := s.node.Queue.CancelBackfill(session, id, b.JobID, audit.ActorOf(ctx).Name); err != nil {
			return err
		}
		return session.DeleteBackfill(id)
	})
}

func (s *Scheduler) changeBackfill(ctx context.Context, id ID, action string, change func(*store.Session, *store.Backfill) error) error {
	if err := s.writable(); err != nil {
		return err
	}
	return s.store.Transact(ctx, func(session *store.Session) error {
		b, err := backfillRow(session, id)
		if err != nil {
			return err
		}
		jobs, err := session.Jobs(b.JobID)
		if err != nil {
			return err
		}
		if err := change(session, b); err != nil {
			return err
		}
		return session.Audit(ctx, jobEntry(action, &jobs[0], describeBackfill(b)))
	})
}

// cancelBackfills is for a job that is being deleted.
func (c *change) cancelBackfills(jobID ID) error {
	backfills, err := c.session.UnfinishedBackfills(jobID)
	if err != nil {
		return err
	}
	for _, b := range backfills {
		if _, err := c.node.Queue.CancelBackfill(c.session, b.ID, jobID, c.actor); err != nil {
			return err
		}
	}
	return nil
}
