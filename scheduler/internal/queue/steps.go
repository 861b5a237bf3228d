package queue

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	// handlerWait is how long a ready step waits for a node that can run it, as while its only node
	// restarts, before it is missed.
	handlerWait = 10 * time.Second
	// handlerLook is how often such a step is looked at meanwhile.
	handlerLook = 500 * time.Millisecond
)

// stepper is one transaction's worth of decisions about the steps of locked runs.
type stepper struct {
	*Queue
	session *store.Session
	now     int64

	rows     map[store.ID]*store.Job // The steps' jobs, as far as they have been read.
	unrun    []store.Execution       // The steps that have their outcome without having been enqueued.
	outcomes []store.Outcome
	forgone  []store.Outcome // The earlier outcomes of resumed steps.
}

func (q *Queue) newStepper(session *store.Session) *stepper {
	return &stepper{Queue: q, session: session, now: q.clock.Millis(), rows: map[store.ID]*store.Job{}}
}

// advance decides every step of the locked runs that can be decided now, and stores the runs. It
// returns the outcomes of the steps that will not run, for the caller to store last.
func (q *Queue) advance(session *store.Session, runs []*store.Run) ([]store.Outcome, error) {
	s := q.newStepper(session)
	for _, run := range runs {
		run.LookAt = 0
		for place := range run.Steps {
			if err := s.decide(run, place); err != nil {
				return nil, err
			}
		}
	}
	return s.store(runs...)
}

func (s *stepper) decide(run *store.Run, place int) error {
	if !run.Steps[place].Undecided() {
		return nil
	}
	switch verdict, cause := workflow.Judge(run.Steps, place); verdict {
	case workflow.Start:
		return s.start(run, &run.Steps[place])
	case workflow.Skip:
		return s.end(run, &run.Steps[place], store.Skipped, store.Upstream, cause)
	default:
		return nil
	}
}

// giveUpUndecided ends the steps of a cancelled run that have not begun, and stores the run.
func (q *Queue) giveUpUndecided(session *store.Session, run *store.Run) ([]store.Outcome, error) {
	s := q.newStepper(session)
	run.Cancelled, run.LookAt = true, 0
	wasUndecided := make([]bool, len(run.Steps))
	for place := range run.Steps {
		step := &run.Steps[place]
		wasUndecided[place] = step.Undecided()
		var err error
		switch cause := workflow.CauseOfCancelling(run.Steps, place, wasUndecided); {
		case !wasUndecided[place]:
		case step.Again && step.Status != store.Skipped: // It keeps the outcome that it was to make good.
			step.Again = false
		case cause == 0: // It was ready.
			err = s.end(run, step, store.Cancelled, "", 0)
		default:
			err = s.end(run, step, store.Skipped, store.Upstream, cause)
		}
		if err != nil {
			return nil, err
		}
	}
	return s.store(run)
}

func (s *stepper) store(runs ...*store.Run) ([]store.Outcome, error) {
	for _, run := range runs {
		run.Status = workflow.StatusOf(run)
		switch {
		case run.Status == store.Running:
			run.FinishedAt = 0
		case run.FinishedAt == 0:
			run.FinishedAt = s.now
		}
	}
	if err := s.session.AddExecutions(s.unrun); err != nil {
		return nil, err
	}
	if err := s.countRuns(s.session, runs); err != nil {
		return nil, err
	}
	if err := s.session.SaveRuns(runs); err != nil {
		return nil, err
	}
	return s.outcomes, s.session.Untally(s.forgone)
}

// jobOf reads a step's job. One that is to be skipped often has many more behind it, so those are read with it.
func (s *stepper) jobOf(run *store.Run, step *store.Step) (*store.Job, error) {
	if s.rows[step.JobID] == nil {
		if err := s.readJobs(store.IDsOf(run.Steps, func(step store.Step) store.ID { return step.JobID })...); err != nil {
			return nil, err
		}
	}
	return s.rows[step.JobID], nil
}

func (s *stepper) readJobs(ids ...store.ID) error {
	rows, err := s.session.Jobs(ids...)
	for i := range rows {
		s.rows[rows[i].ID] = &rows[i]
	}
	return err
}

// start enqueues a ready step with its job's present definition, or ends it if its job may not run.
// It never waits for the job's mark, which a long import may hold, and leaves the step for later instead.
func (s *stepper) start(run *store.Run, step *store.Step) error {
	marks, err := s.session.LockFreeMarks(step.JobID)
	if err != nil {
		return err
	}
	// A change may have drafts of the job and its mark that are not stored yet.
	if len(marks) == 0 || s.session.ChangesJobs() {
		s.lookAgain(run, s.now)
		s.session.AfterCommit(s.WakeRuns)
		return nil
	}
	if err := s.readJobs(step.JobID); err != nil {
		return err
	}
	row := s.rows[step.JobID]
	frozen, err := s.wasDueInFreeze(run, row)
	if err != nil {
		return err
	}
	isResumed := step.Again && step.Status != store.Skipped // Resuming it is like running it by hand.
	switch {
	case row.DeletedIn != 0:
		return s.end(run, step, store.Cancelled, "", 0)
	case !row.Enabled && !isResumed:
		return s.end(run, step, store.Skipped, store.Disabled, 0)
	case frozen && !isResumed:
		return s.end(run, step, store.Skipped, store.Frozen, 0)
	}
	if row, err = s.fittedToRun(run, step, row); err != nil {
		return err
	}
	return s.startAs(run, step, row)
}

// startAs enqueues a step with a definition of its job, once some node can run that.
func (s *stepper) startAs(run *store.Run, step *store.Step, row *store.Job) error {
	j, err := s.catalog.Read(row)
	if errors.Is(err, store.ErrNewerFormat) {
		return s.awaitNode(run, step, row)
	}
	if err != nil {
		return err
	}
	if !s.catalog.CanRun(j) {
		able, err := s.someNodeCanRun(row)
		if err != nil {
			return err
		}
		if !able {
			return s.awaitNode(run, step, row)
		}
	}
	return s.enqueue(run, step, j)
}

// wasDueInFreeze goes by when the run was due or asked for. A step of a run from before a freeze is
// enqueued, and waits at the gate for its end.
func (s *stepper) wasDueInFreeze(run *store.Run, row *store.Job) (bool, error) {
	freezes, err := s.session.Freezes()
	return freezes.Holding(&store.QueueRow{Line: store.Line{Need: row.Need()}, ConfirmedAt: run.ConfirmedAt}, row.Group, run.ListedAt) != nil, err
}

func (s *stepper) lookAgain(run *store.Run, at int64) { run.LookAt = min(cmp.Or(run.LookAt, at), at) }

func (s *stepper) someNodeCanRun(row *store.Job) (bool, error) {
	if rules, err := s.catalog.Rules(row.Policy); err == nil && s.catalog.Workers.View().Serves(row.Need(), rules.Labels) {
		return true, nil
	}
	nodes, err := s.session.NodesWithLease()
	if err != nil {
		return false, err
	}
	refusals, err := s.session.RefusalsOf(row.ID)
	return slices.ContainsFunc(nodes, func(node store.Node) bool { return refusals.CanRun(&node, row.ID, row.Need()) }), err
}

// awaitNode leaves a step for later, or misses it once no node has been able to run it for handlerWait.
// A job that a newer version stored waits for a leader of that version.
func (s *stepper) awaitNode(run *store.Run, step *store.Step, row *store.Job) error {
	step.ReadyAt = cmp.Or(step.ReadyAt, s.now)
	if s.now-step.ReadyAt >= handlerWait.Milliseconds() {
		able, err := s.someNodeCanRun(row)
		if err != nil {
			return err
		}
		if !able {
			return s.missForWantOfNode(run, step, row)
		}
	}
	s.lookAgain(run, s.now+handlerLook.Milliseconds())
	return nil
}

func (s *stepper) enqueue(run *store.Run, step *store.Step, j *catalog.Job) error {
	work := NewWork(j, cmp.Or(step.ExecutionID, s.IDs.Next(s.now)), s.now)
	work.ConfirmedAt = run.ConfirmedAt
	placeInRun(&work.Execution, run)
	PutOffByJitter(work, j)
	earlier, err := s.takeBack(step)
	if err != nil {
		return err
	}
	if earlier != nil {
		s.carryOver(&work.Execution, earlier)
		work.Reopened = true
		if err := s.keepParts(s.session, work); err != nil {
			return err
		}
	}
	if err := s.inheritSources(&work.Execution, run, step); err != nil {
		return err
	}
	*step = withState(step, work.ExecutionID, store.Queued, "", 0)
	if run.InBackfill {
		return s.enqueueInLane(s.session, j, store.LastInTurn, []*store.Work{work})
	}
	return s.EnqueueInTurn(s.session, j, work)
}

// end gives a step an outcome without enqueueing it.
func (s *stepper) end(run *store.Run, step *store.Step, status store.Status, reason store.Reason, cause store.ID) error {
	row, err := s.jobOf(run, step)
	if err != nil {
		return err
	}
	x := unrunStep(row, cmp.Or(step.ExecutionID, s.IDs.Next(s.now)), run)
	earlier, err := s.takeBack(step)
	if err != nil {
		return err
	}
	if earlier != nil {
		s.carryOver(&x, earlier)
	}
	x.Status, x.Reason, x.BlockerID, x.FinishedAt = status, reason, cause, s.now
	*step = withState(step, x.ID, status, reason, cause)
	s.unrun = append(s.unrun, x)
	s.outcomes = append(s.outcomes, store.Outcome{
		JobID: x.JobID, ExecutionID: x.ID, Status: status, Reason: reason, Count: 1, ListedAt: x.ListedAt, At: s.now, InBackfill: run.InBackfill,
	})
	return nil
}

// withState keeps a step's place in the graph, and replaces all else.
func withState(step *store.Step, executionID store.ID, status store.Status, reason store.Reason, cause store.ID) store.Step {
	return store.Step{
		JobID: step.JobID, Group: step.Group, Name: step.Name, After: step.After, When: step.When, Backfill: step.Backfill, Counted: step.Counted,
		ExecutionID: executionID, Status: status, Reason: reason, Cause: cause,
	}
}

func unrunStep(row *store.Job, id store.ID, run *store.Run) store.Execution {
	x := NewExecution(&catalog.Job{ID: row.ID, Name: row.Name, Group: row.Group, Handler: row.Handler, Params: row.Params}, id, 0)
	placeInRun(&x, run)
	return x
}

// placeInRun gives a step its root's due time and place in history. With the root's id as its ManualID,
// SQL itself refuses a second execution of the job in the run.
func placeInRun(x *store.Execution, run *store.Run) {
	x.RootID, x.ManualID, x.Trigger = run.RootID, run.RootID, job.TriggerAfter
	x.ListedAt, x.ScheduledAt, x.LastScheduledAt = run.ListedAt, run.ScheduledAt, run.ScheduledAt
	if run.InBackfill {
		x.ManualID = store.BackfillManualID(run.RootID)
	}
}

// inheritSources keeps what an upstream result must not show from showing in what the step writes with it.
func (s *stepper) inheritSources(x *store.Execution, run *store.Run, step *store.Step) error {
	var private []store.ID
	for _, place := range step.After {
		if run.Steps[place].Private {
			private = append(private, run.Steps[place].ExecutionID)
		}
	}
	upstream, err := s.session.SourcesOf(private)
	for i := range upstream {
		x.Inherited = x.Inherited.With(s.catalog.WithoutCredentials(upstream[i].AllSources())...)
	}
	return err
}
