package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// A backfill of a workflow's root counts whole runs. A time keeps its place until its last step has
// ended, or a quick root would pile all its times up in front of a slow step.

// noteBackfills tells new runs which backfills their roots are part of.
func noteBackfills(runs []*store.Run, works []*store.Work) {
	for _, run := range runs {
		root := works[slices.IndexFunc(works, func(w *store.Work) bool { return w.ExecutionID == run.RootID })]
		if root.InBackfill() {
			run.Steps[0].Backfill = root.BacklogID
		}
	}
}

// outcomesOfTimes leaves out the executions of a backfill that began runs, whose ends count in their place.
func outcomesOfTimes(session *store.Session, ended []*store.Work) (outcomes []store.Status, err error) {
	runs, err := session.RunStatuses(store.IDsOf(ended, func(w *store.Work) store.ID { return w.Execution.RootID })...)
	for _, work := range ended {
		if runs[work.ExecutionID] == "" {
			outcomes = append(outcomes, work.Execution.Status)
		}
	}
	return outcomes, err
}

// countRuns tells their backfills of the locked runs that have ended for the first time. The caller stores the runs.
func (q *Queue) countRuns(session *store.Session, runs []*store.Run) error {
	for _, run := range runs {
		root := &run.Steps[0]
		if root.Backfill == 0 || run.Status == store.Running || root.Counted {
			continue
		}
		root.Counted = true
		// The root has left the queue, so only its mark can keep its lock and its definition still. If
		// that cannot be had at once, the next time is left to ResumeBacklogs.
		marks, err := session.LockFreeMarks(run.JobID)
		if err != nil {
			return err
		}
		mayEnqueue := len(marks) > 0 && !session.ChangesJobs()
		if err := q.countInBackfill(session, root.Backfill, []store.Status{run.Status}, mayEnqueue); err != nil {
			return err
		}
	}
	return nil
}

// cancelRunsOf cancels the unfinished runs of a backfill, with their steps.
func (q *Queue) cancelRunsOf(session *store.Session, b *store.Backfill) error {
	runs, err := session.RunsUnderWaySince(b.JobID, b.CreatedAt)
	if err != nil {
		return err
	}
	for _, run := range runs {
		if run.Steps[0].Backfill == b.ID {
			if _, err := q.CancelRun(session, run.RootID); err != nil {
				return err
			}
		}
	}
	return nil
}
