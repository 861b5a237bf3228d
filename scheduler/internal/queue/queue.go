// Package queue is the one way into and out of the queue of unfinished executions in SQL. Whatever
// starts an execution calls Enqueue, and whatever moves or ends one calls Save. Every outcome, a
// skipped or missed one too, passes through storeOutcomes.
//
// Its methods work inside the caller's transaction. An execution that waits exists only in SQL, and
// costs no node any memory.
package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// Queue makes and stores unfinished executions.
type Queue struct {
	IDs store.IDs
	// WakeTakers tells the nodes that an execution is ready, and WakeHolders that one is cancelled.
	WakeTakers, WakeHolders func()
	// WakeRuns has this node try again soon to start the steps that were left for later.
	WakeRuns func()

	clock   *coord.Clock
	catalog *catalog.Catalog
}

// New returns a node's way to the queue.
func New(clock *coord.Clock, jobs *catalog.Catalog) *Queue {
	return &Queue{clock: clock, catalog: jobs}
}

// NewExecution returns an execution of a job that is yet to be given a status.
func NewExecution(j *catalog.Job, id store.ID, due int64) store.Execution {
	x := store.Execution{
		ID: id, JobID: j.ID, ListedAt: due, JobName: j.Name, JobGroup: j.Group, Handler: j.Handler, Params: j.Params,
		Trigger: job.TriggerSchedule, DueCount: 1, ScheduledAt: due, LastScheduledAt: due,
	}
	if j.IsRoot {
		x.RootID = id
	}
	return x
}

// NewWork returns an execution that is ready for any node to take.
func NewWork(j *catalog.Job, id store.ID, due int64) *store.Work {
	work := &store.Work{
		Execution: NewExecution(j, id, due),
		QueueRow: store.QueueRow{
			QueueKey: store.QueueKey{JobID: j.ID}, ExecutionID: id, Line: store.Line{Need: j.Need, Pool: j.Pool}, NotBefore: due, ExpectedAt: due,
			Policy: j.Policy, Secrets: j.Secrets, FromCode: j.FromCode, SetsNextDue: j.IsDelay(),
		},
	}
	work.Execution.Status = store.Queued
	if !j.ForbidsOverlap {
		work.Slot = id
	}
	return work
}

// Blockers is the overlap rule. For each job that may not have two unfinished executions, it returns
// the one that it has, if any. The caller holds the jobs' marks, without which none can be added.
func Blockers(session *store.Session, jobs map[store.ID]*catalog.Job) (map[store.ID]*store.QueueRow, error) {
	var delays, queueing, others []store.ID
	for id, j := range jobs {
		switch {
		case j.IsDelay():
			delays = append(delays, id)
		case j.Overlap == store.OverlapQueue:
			queueing = append(queueing, id)
		case j.ForbidsOverlap:
			others = append(others, id)
		}
	}
	// Most jobs have no row at all, and reading all of a job's rows is the quickest way to learn that.
	// Leaving out those that wait makes InnoDB step over every row that was deleted lately, up to the
	// next that is still there. So that is only for the jobs that may have thousands waiting.
	rows, err := session.QueueRowsOf(others...)
	if err != nil {
		return nil, err
	}
	active, err := session.ActiveRowsOf(queueing...)
	if err != nil {
		return nil, err
	}
	// A fixed delay's blocker may be told to set the next due time, so it must not finish meanwhile.
	locked, err := session.LockQueueRowsOf(delays...)
	rows = slices.Concat(rows, active, locked)
	blockers := make(map[store.ID]*store.QueueRow, len(rows))
	for i := range rows {
		if blockers[rows[i].JobID] == nil && !rows[i].WaitsForLock() {
			blockers[rows[i].JobID] = &rows[i]
		}
	}
	return blockers, err
}

// Enqueue stores new executions that Blockers has let through. One that a node has already begun is
// born running, which saves it a second write.
func (q *Queue) Enqueue(session *store.Session, works ...*store.Work) error {
	if err := q.addSlowChecks(session, works); err != nil {
		return err
	}
	rows, executions := make([]store.QueueRow, len(works)), make([]store.Execution, len(works))
	for i, work := range works {
		rows[i], executions[i] = work.QueueRow, work.Execution
	}
	if err := session.AddQueueRows(rows); err != nil {
		return err
	}
	if err := beginRuns(session, works); err != nil {
		return err
	}
	return session.AddExecutions(executions)
}

// Save stores executions whose queue rows the caller has locked, and takes the finished ones out of
// the queue. It returns the marks of the fixed delays that have been given their next due time.
func (q *Queue) Save(session *store.Session, works []*store.Work) ([]store.Mark, error) {
	works, err := q.saveParts(session, works)
	if err != nil {
		return nil, err
	}
	var unfinished, finished []*store.Work
	for _, work := range works {
		if work.Cancelled && !work.Execution.Status.Finished() && work.Execution.Status != store.Running {
			cancelWaiting(work, q.clock.Millis()) // No handler is running that could be told.
		}
		noteReplacement(work)
		if work.Execution.Status.Finished() {
			finished = append(finished, work)
		} else {
			unfinished = append(unfinished, work)
		}
	}
	marks, err := q.setNextDues(session, finished)
	if err != nil {
		return nil, err
	}
	if err := q.addSlowChecks(session, unfinished); err != nil {
		return nil, err
	}
	rows := make([]store.QueueRow, len(unfinished))
	for i, work := range unfinished {
		rows[i] = work.QueueRow
	}
	if err := session.SaveQueueRows(rows); err != nil {
		return nil, err
	}
	if err := saveHistory(session, works); err != nil {
		return nil, err
	}
	return marks, q.dequeue(session, finished)
}

func saveHistory(session *store.Session, works []*store.Work) error {
	executions := make([]store.Execution, len(works))
	var attempts []store.Attempt
	for i, work := range works {
		executions[i] = work.Execution
		if work.EndedAttempt != nil && work.EndedAttempt.Status != store.Success {
			attempts = append(attempts, *work.EndedAttempt)
		}
		if work.GaveUpRetry {
			if err := session.FailLastAttempt(&work.Execution); err != nil {
				return err
			}
		}
	}
	if err := session.SaveStates(executions); err != nil {
		return err
	}
	return session.AddAttempts(attempts)
}

// Cancel ends those of the locked executions that wait, and flags the running ones for their nodes.
func (q *Queue) Cancel(session *store.Session, rows []store.QueueRow) error {
	works, err := session.WithExecutions(rows)
	if err != nil {
		return err
	}
	for _, work := range works {
		work.Cancelled = true
	}
	_, err = q.Save(session, works)
	return err
}
