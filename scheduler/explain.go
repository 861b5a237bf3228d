package scheduler

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Verdict is the kind of answer to "why didn't it run?".
type Verdict string

// The verdicts.
const (
	Ran          Verdict = "ran"         // Execution says how it went.
	WasCancelled Verdict = "cancelled"   // Before Execution could start.
	WasSkipped   Verdict = "skipped"     // Execution.BlockerID was still unfinished.
	WasMissed    Verdict = "missed"      // Execution.Reason says why.
	WasDisabled  Verdict = "disabled"    // By Actor at Since, for Reason. No Actor: it had not been enabled yet.
	WasDeleted   Verdict = "deleted"     // By Actor at Since.
	NotCreated   Verdict = "not_created" // The job did not exist until Since.
	NotDue       Verdict = "not_due"     // Previous and Next are the nearest due times, where known.
	Pending      Verdict = "pending"     // DueAt is ahead, or is waiting to be run or caught up.
	Undecided    Verdict = "undecided"   // A fixed delay's due times that far ahead depend on when its runs end.
	Expired      Verdict = "expired"     // History for that time was pruned or deleted.
)

// Explanation is what became of a job at a time.
type Explanation struct {
	Verdict        Verdict
	DueAt          time.Time     // The due time that the answer is about, if there was one.
	Execution      *Execution    // The due time's own, if it has one.
	RunLater       *Execution    // The latest run by hand or by a backfill, for a time that did not run when it was due.
	MissedFor      Reason        // Why a pending due time was missed, if it waits to be caught up under fire_all.
	Jitter         time.Duration // How long the job's jitter put off a due time that ran.
	HeldBy         *Freeze       // The freeze that kept a due time that ran from starting.
	Actor, Reason  string
	Since          time.Time
	Until          time.Time // When the pause that the job is in now ends, if the answer is that pause.
	Previous, Next time.Time
	Root           string // Names the root, if the job is a step and the answer is about that root.

	Calendar string        // The name that the job's calendar had, if the answer is about that.
	Date     calendar.Date // The day that it is about, in the schedule's zone.
	MovedTo  time.Time     // The due time that stood in for one on a day off.
}

// Explain tells what became of a job at a time as a person picks it: a time on the minute stands
// for that whole minute, and any other for its second.
func (s *Scheduler) Explain(ctx context.Context, id ID, at time.Time) (Explanation, error) {
	if err := requireJob(s.store.Session(ctx), id, noSuchJob(id)); err != nil {
		return Explanation{}, err
	}
	from, length := at.Truncate(time.Second), time.Second
	if from.Second() == 0 {
		length = time.Minute
	}
	first, last := from.UnixMilli(), from.Add(length).UnixMilli()-1
	found, err := s.explain(ctx, id, first, last)
	if err != nil {
		return found, err
	}
	return s.readerFor(ctx).noteBackfill(s.store.Session(ctx), found, id, first, last)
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
	reader := s.readerFor(ctx)
	if found, err := reader.explainByHistory(session, id, from, through); err != nil || found.Verdict != "" {
		return found, err
	}
	if found, err := reader.explainByStepRows(session, id, from, through); err != nil || found.Verdict != "" {
		return found, err
	}
	rows, err := session.Jobs(id)
	if err != nil {
		return Explanation{}, err
	}
	spells, err := s.spellsOf(session, &rows[0], marks[0], from, through)
	if err != nil {
		return Explanation{}, err
	}
	// With no due time in any spell, the answer is how the job stood when the period began.
	var atStart Explanation
	for i, spell := range spells {
		found, hadDueTime, err := reader.explainSpell(session, &rows[0], spell)
		if err != nil || hadDueTime {
			return found, err
		}
		if i == 0 {
			atStart = found
		}
	}
	if atStart.Verdict == NotDue && follows(rows[0].Schedule) && rows[0].RootID != 0 {
		if seen, err := keepJobsIn(session, session.Authority().ListHistory, []ID{rows[0].RootID}, itself); err != nil || len(seen) == 0 {
			return Explanation{Verdict: RootHidden}, err
		}
		return s.explainByRoot(ctx, &rows[0], from, through)
	}
	return atStart, nil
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
	return r.explainRow(session, row, due)
}

func (r *reader) explainRow(session *store.Session, row *store.Execution, due int64) (Explanation, error) {
	execution, err := r.execution(row)
	if err != nil {
		return Explanation{}, err
	}
	if err := describeRun(session, &execution); err != nil {
		return Explanation{}, err
	}
	found := Explanation{Verdict: Ran, DueAt: instant(due), Execution: &execution}
	switch {
	case row.Status == Skipped:
		found.Verdict = WasSkipped
	case row.Status == Missed:
		found.Verdict = WasMissed
	case row.Status == Queued && row.Attempt == 0:
		found.Verdict = Pending
	case row.Status == Cancelled && row.Attempt == 0:
		found.Verdict = WasCancelled
	}
	if found.Verdict == Ran {
		if err := noteDelays(session, row, &found); err != nil {
			return found, err
		}
	}
	if !row.Status.Finished() {
		queued, err := session.QueueRowOf(row)
		if err == nil {
			execution.Wait, err = r.waitOf(session, row, queued)
		}
		return found, err
	}
	if execution.Freeze, err = freezeBehind(session, row, due); err != nil {
		return found, err
	}
	found.RunLater, err = r.runLater(session, row, due)
	return found, err
}

// noteDelays says what put off the start of a due time on purpose.
func noteDelays(session *store.Session, row *store.Execution, found *Explanation) error {
	version, err := session.JobVersionAt(row.JobID, row.ScheduledAt)
	if err != nil {
		return err
	}
	if version != nil && row.Trigger == job.TriggerSchedule {
		rules, _ := version.Definition.Policy.Rules() // What can be read of it is enough.
		found.Jitter = span(store.JitterAt(row.JobID, row.ScheduledAt, rules.Jitter))
	}
	freezes, err := session.Freezes()
	heldUntil := row.ScheduledAt + found.Jitter.Milliseconds()
	for _, f := range freezes {
		if f.Covers(row.JobGroup) && heldUntil < f.EndsAt && f.EndsAt <= row.StartedAt {
			found.HeldBy, heldUntil = new(freezeOf(f)), f.EndsAt
		}
	}
	return err
}

// runLater is nil unless the row's due time was skipped or missed, and has been run by hand since.
func (r *reader) runLater(session *store.Session, row *store.Execution, due int64) (*Execution, error) {
	if row.Status != Skipped && row.Status != Missed {
		return nil, nil
	}
	later, err := session.LastManualRunFor(row.JobID, due)
	if later == nil {
		return nil, err
	}
	execution, err := r.execution(later)
	return &execution, err
}

// dueInRange is the first due time of a SKIPPED or MISSED range at or after a time.
func (s *Scheduler) dueInRange(session *store.Session, row *store.Execution, from int64) (int64, error) {
	owner, err := session.DueTimesOwner(row)
	if err != nil {
		return 0, err
	}
	version, err := session.JobVersionAt(owner, row.LastScheduledAt-1) // Its calendar may have been edited on the way.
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
