package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// A workflow's run is stored in the transaction that stores its root's execution, and its next steps
// are decided in the transaction that stores an outcome. Both happen under the lock of the run's row.
// So of two steps that end at once on two nodes, the second sees the first, and starts their join.
//
// An execution with no RootID pays nothing for any of this.

// newRuns returns a run for each of the new executions that is a root's, with the graph as it is now.
// The caller holds the roots' marks, without which their graphs cannot change.
func newRuns(session *store.Session, executions []store.Execution) ([]*store.Run, error) {
	var rootJobs []store.ID
	for i := range executions {
		if executions[i].BeginsRun() {
			rootJobs = append(rootJobs, executions[i].JobID)
		}
	}
	if len(rootJobs) == 0 {
		return nil, nil
	}
	links, err := session.LinksOfWorkflows(rootJobs...)
	if err != nil {
		return nil, err
	}
	jobs, zones := workflow.Jobs{}, map[store.ID]string{}
	for _, link := range links {
		jobs.Add(link)
		if link.ID == link.RootID {
			var spec schedule.Spec
			_ = spec.UnmarshalJSON([]byte(link.Schedule)) // The caller has read this schedule whole.
			zones[link.ID] = spec.Zone
		}
	}
	workflows := jobs.Check().Workflows
	var runs []*store.Run
	for i := range executions {
		x := &executions[i]
		if !x.BeginsRun() || workflows[x.JobID] == nil {
			continue
		}
		run := &store.Run{
			RootID: x.ID, JobID: x.JobID, ListedAt: x.ListedAt, ScheduledAt: x.ScheduledAt, LastScheduledAt: x.LastScheduledAt,
			Zone: zones[x.JobID], InBackfill: x.InBackfill(), Status: store.Running, Steps: workflow.Steps(workflows[x.JobID]),
		}
		run.Steps[0].ExecutionID, run.Steps[0].Status = x.ID, store.Queued
		runs = append(runs, run)
	}
	return runs, nil
}

// beginRuns stores the runs of roots that are being enqueued for the first time.
func beginRuns(session *store.Session, works []*store.Work) error {
	var roots []store.Execution
	confirmedAt := map[store.ID]int64{}
	for _, work := range works {
		if work.Execution.BeginsRun() && !work.Reopened {
			roots, confirmedAt[work.ExecutionID] = append(roots, work.Execution), work.ConfirmedAt
		}
	}
	runs, err := newRuns(session, roots)
	if err != nil {
		return err
	}
	for _, run := range runs {
		run.ConfirmedAt = confirmedAt[run.RootID]
	}
	noteBackfills(runs, works)
	return session.SaveRuns(runs)
}

// follow notes the outcomes of finished steps in their runs, and decides the steps after them. It
// returns the outcomes of those that will not run.
func (q *Queue) follow(session *store.Session, finished []*store.Work) ([]store.Outcome, error) {
	byRun := map[store.ID][]*store.Execution{}
	var rootIDs []store.ID
	for _, work := range finished {
		if x := &work.Execution; x.RootID != 0 {
			byRun[x.RootID], rootIDs = append(byRun[x.RootID], x), append(rootIDs, x.RootID)
		}
	}
	if len(rootIDs) == 0 {
		return nil, nil
	}
	runs, err := session.LockRuns(rootIDs...)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		for _, x := range byRun[run.RootID] {
			if step := run.StepOf(x.ID); step != nil {
				step.Status, step.Reason, step.Private = x.Status, x.Reason, q.catalog.ResultRepeatsParams(x)
			}
		}
	}
	return q.advance(session, runs)
}

// runsPerLook keeps the transaction of ContinueRuns short.
const runsPerLook = 50

// RunsToContinue returns some runs with a ready step that could not be enqueued at the time.
func (q *Queue) RunsToContinue(session *store.Session) ([]store.ID, error) {
	return session.RunsToLookAt(q.clock.Millis(), runsPerLook)
}

// ContinueRuns tries again to enqueue the runs' ready steps.
func (q *Queue) ContinueRuns(session *store.Session, rootIDs []store.ID) error {
	runs, err := session.LockRuns(rootIDs...)
	if err != nil {
		return err
	}
	outcomes, err := q.advance(session, runs)
	if err != nil {
		return err
	}
	return storeOutcomes(session, outcomes)
}

// CancelRun cancels the unfinished steps of a run and skips those that have not begun, clean-ups too.
// It reports whether the run was under way.
func (q *Queue) CancelRun(session *store.Session, rootID store.ID) (bool, error) {
	// Queue rows are locked before runs. They are locked again below, for a step that starts in between.
	run, err := session.Run(rootID)
	if run == nil {
		return false, err
	}
	if _, err := lockUnfinishedSteps(session, run); err != nil {
		return false, err
	}
	runs, err := session.LockRuns(rootID)
	if len(runs) == 0 || runs[0].Status != store.Running {
		return false, err
	}
	run = runs[0]
	rows, err := lockUnfinishedSteps(session, run)
	if err != nil {
		return false, err
	}
	outcomes, err := q.giveUpUndecided(session, run)
	if err != nil {
		return false, err
	}
	if err := q.Cancel(session, rows); err != nil {
		return false, err
	}
	return true, storeOutcomes(session, outcomes)
}

func lockUnfinishedSteps(session *store.Session, run *store.Run) ([]store.QueueRow, error) {
	var keys []store.QueueKey
	for _, step := range run.Steps {
		if step.Status == store.Queued {
			keys = append(keys, (&store.Execution{ID: step.ExecutionID, JobID: step.JobID}).QueueKeys()...)
		}
	}
	// An execution's row gets another key when its job's lock is passed to it, which a first reading can miss.
	if _, err := session.LockQueueRows(keys); err != nil {
		return nil, err
	}
	rows, err := session.LockQueueRows(keys)
	return slices.DeleteFunc(rows, func(row store.QueueRow) bool { return run.StepOf(row.ExecutionID) == nil }), err
}
