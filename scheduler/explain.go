package scheduler

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Verdict is the kind of answer to "why didn't it run?".
type Verdict string

// The verdicts.
const (
	Ran         Verdict = "ran"         // Execution says how it went.
	WasSkipped  Verdict = "skipped"     // Execution.BlockerID was still unfinished.
	WasMissed   Verdict = "missed"      // Execution.Reason says why.
	WasDisabled Verdict = "disabled"    // By Actor at Since, for Reason. No Actor: it had not been enabled yet.
	WasDeleted  Verdict = "deleted"     // By Actor at Since.
	NotCreated  Verdict = "not_created" // The job did not exist until Since.
	NotDue      Verdict = "not_due"     // Previous and Next are the nearest due times, where known.
	Pending     Verdict = "pending"     // DueAt is ahead, or is waiting to be run or caught up.
	Expired     Verdict = "expired"     // History for that time was pruned or deleted.
)

// Explanation is what became of a job at a time.
type Explanation struct {
	Verdict        Verdict
	DueAt          time.Time  // The due time that the answer is about, if there was one.
	Execution      *Execution // For Ran, WasSkipped and WasMissed.
	Actor, Reason  string
	Since          time.Time
	Previous, Next time.Time
}

// Explain tells what became of a job at a time as a person picks it: a time on the minute stands
// for that whole minute, and any other for its second.
func (s *Scheduler) Explain(ctx context.Context, id ID, at time.Time) (Explanation, error) {
	from, length := at.Truncate(time.Second), time.Second
	if from.Second() == 0 {
		length = time.Minute
	}
	return s.explain(ctx, id, from.UnixMilli(), from.Add(length).UnixMilli()-1)
}

// explain is about the first due time from one instant through another.
func (s *Scheduler) explain(ctx context.Context, id ID, from, through int64) (Explanation, error) {
	session := s.store.Session(ctx)
	// The mark is read first: whatever it shows as settled has its row by then.
	marks, err := session.Marks(id)
	if err != nil {
		return Explanation{}, err
	}
	if len(marks) == 0 {
		return Explanation{}, noSuchJob(id)
	}
	if found, err := s.readerFor(ctx).explainByHistory(session, id, from, through); err != nil || found.Verdict != "" {
		return found, err
	}
	version, err := session.JobVersionAt(id, from)
	if err == nil && (version == nil || !version.Enabled) {
		version, err = session.JobVersionAt(id, through)
	}
	switch {
	case err != nil:
		return Explanation{}, err
	case version == nil:
		rows, err := session.Jobs(id)
		if err != nil {
			return Explanation{}, err
		}
		return Explanation{Verdict: NotCreated, Since: instant(rows[0].CreatedAt)}, nil
	case !version.Enabled:
		return explainDisabled(session, id, through)
	}
	return s.explainBySchedule(session, version, marks[0], from, through)
}

func (r *reader) explainByHistory(session *store.Session, id ID, from, through int64) (Explanation, error) {
	// A range that began earlier may reach into the period.
	row, err := session.LastDueRow(id, from)
	if err != nil {
		return Explanation{}, err
	}
	due := store.Never
	if row != nil && row.LastScheduledAt >= from {
		if due, err = r.dueInRange(session, row, from); err != nil {
			return Explanation{}, err
		}
	}
	if due > through {
		if row, err = session.FirstDueRow(id, from, through); err != nil || row == nil {
			return Explanation{}, err
		}
		due = row.ScheduledAt
	}
	execution, err := r.execution(row)
	found := Explanation{Verdict: Ran, DueAt: instant(due), Execution: &execution}
	switch row.Status {
	case Skipped:
		found.Verdict = WasSkipped
	case Missed:
		found.Verdict = WasMissed
	default:
	}
	return found, err
}

// dueInRange is the first due time of a SKIPPED or MISSED range at or after a time.
func (s *Scheduler) dueInRange(session *store.Session, row *store.Execution, from int64) (int64, error) {
	version, err := session.JobVersionAt(row.JobID, row.ScheduledAt)
	if err != nil || version == nil {
		return store.Never, err
	}
	times, err := s.schedules.Parse(version.Definition.Schedule, version.AnchorAt)
	if err != nil {
		return 0, err
	}
	if spec := times.Spec(); spec.Kind == schedule.Delay {
		every := spec.Every.Milliseconds()
		return row.LastScheduledAt - (row.LastScheduledAt-from)/every*every, nil
	}
	return ledger.Next(times, from-1), nil
}

func explainDisabled(session *store.Session, id ID, at int64) (Explanation, error) {
	cause, err := session.JobVersionAt(id, at, string(Disabled), string(Deleted), string(Undeleted))
	if err != nil || cause == nil {
		return Explanation{Verdict: WasDisabled}, err
	}
	found := Explanation{Verdict: WasDisabled, Actor: cause.Actor, Reason: cause.Note, Since: instant(cause.ChangedAt)}
	if Action(cause.Action) == Deleted {
		found.Verdict = WasDeleted
	}
	return found, nil
}

func (s *Scheduler) explainBySchedule(session *store.Session, version *store.JobVersion, mark store.Mark, from, through int64) (Explanation, error) {
	times, err := s.schedules.Parse(version.Definition.Schedule, version.AnchorAt)
	if err != nil {
		return Explanation{}, err
	}
	if times.Spec().Kind == schedule.Delay {
		return s.explainDelay(session, mark, from, through)
	}
	due := ledger.Next(times, max(from-1, version.AnchorAt))
	if due > through {
		found := Explanation{Verdict: NotDue, Next: instant(due)}
		if previous := ledger.Previous(times, from); previous > version.AnchorAt {
			found.Previous = instant(previous)
		}
		return found, nil
	}
	// The job may have been disabled or given another schedule within the period, before it was due.
	then, err := session.JobVersionAt(version.JobID, due-1)
	switch {
	case err != nil:
		return Explanation{}, err
	case then != nil && !then.Enabled:
		return explainDisabled(session, version.JobID, due)
	case then != nil && then.AnchorAt != version.AnchorAt:
		return s.explainBySchedule(session, then, mark, from, through)
	case due >= mark.NextDueAt || due == mark.CatchUpAt:
		return Explanation{Verdict: Pending, DueAt: instant(due)}, nil
	}
	return Explanation{Verdict: Expired, DueAt: instant(due)}, nil
}

// explainDelay has only history to go by, since each due time of a delay follows from a finish.
func (s *Scheduler) explainDelay(session *store.Session, mark store.Mark, from, through int64) (Explanation, error) {
	if mark.NextDueAt >= from && mark.NextDueAt <= through {
		return Explanation{Verdict: Pending, DueAt: instant(mark.NextDueAt)}, nil
	}
	before, err := session.LastDueRow(mark.JobID, from)
	if err != nil {
		return Explanation{}, err
	}
	if before == nil && from < s.KeptSince().UnixMilli() {
		return Explanation{Verdict: Expired}, nil
	}
	found := Explanation{Verdict: NotDue}
	if before != nil {
		found.Previous = instant(before.LastScheduledAt)
	}
	after, err := session.FirstDueRow(mark.JobID, through, store.Never)
	if after != nil {
		found.Next = instant(after.ScheduledAt)
	} else if mark.NextDueAt > through {
		found.Next = instant(mark.NextDueAt)
	}
	return found, err
}
