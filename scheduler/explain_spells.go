package scheduler

import (
	"cmp"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// This file explains the times that have no row in history, by the job's versions and its mark.

// spell is a stretch of time in which one version of a job was in force. A change settles what is
// due at its own instant first, so its version is in force from the instant after.
type spell struct {
	version       *store.JobVersion // Nil before the job was created.
	mark          store.Mark
	from, through int64
}

// spellsOf cuts a period at each change to a job, and where a pause is going to end.
func (s *Scheduler) spellsOf(session *store.Session, row *store.Job, mark store.Mark, from, through int64) ([]spell, error) {
	atStart, err := session.JobVersionAt(row.ID, from-1)
	if err != nil {
		return nil, err
	}
	changes, err := session.JobVersionsBetween(row.ID, from, through-1)
	if err != nil {
		return nil, err
	}
	spells := []spell{{atStart, mark, from, through}}
	begin := func(version *store.JobVersion, mark store.Mark) {
		last := &spells[len(spells)-1]
		last.through = version.ChangedAt
		if last.through < last.from {
			spells = spells[:len(spells)-1]
		}
		spells = append(spells, spell{version, mark, max(version.ChangedAt+1, from), through})
	}
	for i := range changes {
		begin(&changes[i], mark)
	}
	if resumesAt := resumeTime(row); row.DisabledUntil != 0 && resumesAt < through {
		times, err := s.schedules.Parse(row.Schedule, resumesAt)
		if err != nil {
			return nil, err
		}
		mark.NextDueAt = ledger.Next(times, resumesAt)
		begin(&store.JobVersion{JobID: row.ID, Definition: row.Definition, Enabled: true, AnchorAt: resumesAt, ChangedAt: resumesAt}, mark)
	}
	return spells, nil
}

// resumeTime is when the schedule of a paused job starts again. A due time at the pause's very end runs.
func resumeTime(row *store.Job) int64 { return max(row.DisabledUntil-1, row.UpdatedAt) }

// explainSpell also reports whether the spell had a due time, or would have if the job had been enabled.
func (r *reader) explainSpell(session *store.Session, row *store.Job, in spell) (found Explanation, hadDueTime bool, err error) {
	if in.version == nil {
		return Explanation{Verdict: NotCreated, Since: instant(row.CreatedAt)}, false, nil
	}
	times, err := r.schedules.Parse(in.version.Definition.Schedule, in.version.AnchorAt)
	if err != nil {
		return found, false, err
	}
	isDelay := times.Spec().Kind == schedule.Delay
	switch {
	case !in.version.Enabled:
		found, err = explainDisabled(session, row, in)
		return found, isDelay || ledger.Next(times, in.from-1) <= in.through, err
	case isDelay:
		found, err = r.explainDelay(session, times, in)
	default:
		found, err = explainSeries(session, row, times, in)
	}
	hadDueTime = found.Verdict != NotDue
	if err == nil && (found.Verdict == NotDue || found.Verdict == Undecided) {
		found, err = r.explainOmission(session, row, times, in, found)
	}
	return found, hadDueTime, err
}

func explainDisabled(session *store.Session, row *store.Job, in spell) (Explanation, error) {
	cause, err := session.JobVersionAt(row.ID, in.from-1, string(Disabled), string(Deleted), string(Undeleted))
	if err != nil || cause == nil {
		return Explanation{Verdict: WasDisabled}, err
	}
	found := Explanation{Verdict: WasDisabled, Actor: cause.Actor, Reason: cause.Note, Since: instant(cause.ChangedAt)}
	if Action(cause.Action) == Deleted {
		found.Verdict = WasDeleted
	}
	if in.version.Number == row.LastChange {
		found.Until = instant(row.DisabledUntil)
	}
	return found, nil
}

func explainSeries(session *store.Session, row *store.Job, times *schedule.Schedule, in spell) (Explanation, error) {
	due := ledger.Next(times, max(in.from-1, in.version.AnchorAt))
	switch {
	case due > in.through:
	case due >= in.mark.NextDueAt || due == in.mark.CatchUpAt:
		return Explanation{Verdict: Pending, DueAt: instant(due)}, nil
	default:
		return explainRowless(session, row.ID, due)
	}
	found := Explanation{Verdict: NotDue}
	if previous := ledger.Previous(times, in.from); previous > in.version.AnchorAt {
		found.Previous = instant(previous)
	}
	// The job may have been disabled or given another schedule before its next time came.
	then, err := session.JobVersionAt(row.ID, due-1)
	resumesLater := in.version.Number == 0
	if resumesLater || then != nil && then.Enabled && then.AnchorAt == in.version.AnchorAt {
		found.Next = instant(due)
	}
	return found, err
}

// explainDelay has only history to go by, since each due time of a delay follows from a finish. A
// delay that is overdue stays due until it starts.
func (r *reader) explainDelay(session *store.Session, times *schedule.Schedule, in spell) (Explanation, error) {
	next, isAhead := in.mark.NextDueAt, in.from > r.clock.Millis()
	switch {
	case isAhead && (next < in.from || next == store.Never):
		return Explanation{Verdict: Undecided, Previous: instant(next)}, nil
	case next <= in.through:
		return Explanation{Verdict: Pending, DueAt: instant(next)}, nil
	}
	found := Explanation{Verdict: NotDue}
	before, err := session.LastDueRow(in.mark.JobID, in.from)
	if err != nil {
		return found, err
	}
	if before != nil {
		if waitedUntil := cmp.Or(before.StartedAt, before.FinishedAt, store.Never); waitedUntil >= in.from {
			return r.explainRow(session, before, before.LastScheduledAt)
		}
		found.Previous = instant(before.LastScheduledAt)
	}
	if lost, err := lacksRowOfDelay(session, times, in); err != nil || lost {
		return Explanation{Verdict: Expired}, err
	}
	after, err := session.FirstDueRow(in.mark.JobID, in.through, store.Never)
	if after != nil {
		next = after.ScheduledAt
	}
	found.Next = instant(next)
	return found, err
}

// lacksRowOfDelay reports whether the execution that had to follow the last known one is gone from history.
func lacksRowOfDelay(session *store.Session, times *schedule.Schedule, in spell) (bool, error) {
	rows, err := session.ListExecutions(store.ExecutionQuery{JobID: in.mark.JobID, To: in.through + 1}, 1)
	due := ledger.Next(times, in.version.AnchorAt)
	if len(rows) > 0 {
		if last := rows[0]; !last.Status.Finished() || last.Status == Skipped { // Something was running, for who knows how long.
			return false, err
		}
		due = max(due, rows[0].FinishedAt+times.Spec().Every.Milliseconds())
	}
	return due <= min(in.through, in.mark.LastDueAt), err
}
