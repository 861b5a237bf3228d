package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// passDown gives each step of a workflow the due times that its root has skipped or missed. A step
// has one range for its root's, which grows with it, so a week of downtime is one row for each step.
func (q *Queue) passDown(session *store.Session, gaps Gaps) (steps Gaps, err error) {
	runs, err := newRuns(session, gaps.Added)
	if err != nil {
		return steps, err
	}
	grown, err := session.LockRuns(store.IDsOf(gaps.Extended, func(x store.Execution) store.ID { return x.RootID })...)
	if err != nil {
		return steps, err
	}
	runs = append(runs, grown...)
	s, roots := q.newStepper(session), slices.Concat(gaps.Added, gaps.Extended)
	for _, run := range runs {
		root := roots[slices.IndexFunc(roots, func(x store.Execution) bool { return x.ID == run.RootID })]
		outcome := gaps.Outcomes[slices.IndexFunc(gaps.Outcomes, func(o store.Outcome) bool { return o.ExecutionID == run.RootID })]
		if err := s.skipRange(run, &root, outcome, &steps); err != nil {
			return steps, err
		}
		run.Steps[0].Status, run.Steps[0].Reason = root.Status, root.Reason
		run.Status, run.LastScheduledAt, run.FinishedAt = root.Status, root.LastScheduledAt, s.now
	}
	return steps, session.SaveRuns(runs)
}

// skipRange skips a run's steps for the due times of one outcome of its root.
func (s *stepper) skipRange(run *store.Run, root *store.Execution, outcome store.Outcome, into *Gaps) error {
	followers := run.Steps[1:]
	stored, err := s.session.LockRanges(store.IDsOf(followers, func(step store.Step) store.ID { return step.ExecutionID }))
	if err != nil {
		return err
	}
	for i := range followers {
		step := &followers[i]
		// The step's range may have been deleted, or cut short by clearing a period.
		x, found := stored[step.ExecutionID]
		if found && x.LastScheduledAt == run.LastScheduledAt {
			x.DueCount, x.LastScheduledAt, x.FinishedAt = x.DueCount+outcome.Count, root.LastScheduledAt, s.now
			into.Extended = append(into.Extended, x)
		} else {
			row, err := s.jobOf(run, step)
			if err != nil {
				return err
			}
			x = unrunStep(row, s.IDs.Next(s.now), run)
			if step.ExecutionID != 0 {
				x.ListedAt, x.ScheduledAt = outcome.ListedAt, outcome.ListedAt
			}
			x.Status, x.Reason, x.BlockerID = store.Skipped, store.Upstream, root.ID
			x.DueCount, x.LastScheduledAt, x.FinishedAt = outcome.Count, root.LastScheduledAt, s.now
			*step = withState(step, x.ID, x.Status, x.Reason, x.BlockerID)
			into.Added = append(into.Added, x)
		}
		into.Outcomes = append(into.Outcomes, store.Outcome{
			JobID: step.JobID, ExecutionID: x.ID, Status: store.Skipped, Reason: store.Upstream,
			Count: outcome.Count, ListedAt: outcome.ListedAt, At: s.now, ByHour: outcome.ByHour,
		})
	}
	return nil
}
