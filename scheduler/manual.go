package scheduler

import (
	"cmp"
	"context"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

// RunNow stores a manual run of a job, enabled or not, and returns it. One-off params override the
// stored ones key by key. Behind an unfinished execution, the run goes by the job's overlap
// policy as a due time does.
func (s *Scheduler) RunNow(ctx context.Context, id ID, oneOff params.Values) (Execution, error) {
	return s.runManually(ctx, manualRun{jobID: id, oneOff: oneOff})
}

// RunAlone is RunNow without the jobs that run after this one.
func (s *Scheduler) RunAlone(ctx context.Context, id ID, oneOff params.Values) (Execution, error) {
	return s.runManually(ctx, manualRun{jobID: id, oneOff: oneOff, alone: true})
}

// RunAgain runs an execution's job as it is now, for the same due time and with the same one-off
// params, which only a caller who may give such params can repeat. Of a task, it enqueues a copy.
func (s *Scheduler) RunAgain(ctx context.Context, executionID ID) (Execution, error) {
	earlier, err := executionRow(s.store.Session(ctx), executionID)
	if err != nil {
		return Execution{}, err
	}
	if earlier.IsTask() {
		return s.runTaskAgain(ctx, earlier)
	}
	group, err := groupOf(s.store.Session(ctx), earlier)
	if err != nil {
		return Execution{}, err
	}
	if earlier.OneOff != "" && !authority.Of(ctx).GiveParams.Has(group) {
		return Execution{}, problem.New(problem.Forbidden, "that run had one-off params, so repeating it needs the permission to run with other params")
	}
	asRun, err := s.values(earlier.Handler, earlier.Params, "")
	if err != nil {
		return Execution{}, err
	}
	oneOff := params.Values{}
	for _, name := range names(earlier.OneOff) {
		value, kept := asRun[name]
		if !kept || params.HoldsMask(value) {
			return Execution{}, problem.New(problem.Conflict, "the one-off value of %q was not kept: run the job with params, and enter it again", name)
		}
		oneOff[name] = value
	}
	return s.runManually(ctx, manualRun{jobID: earlier.JobID, oneOff: oneOff, due: instant(earlier.LastScheduledAt)})
}

// RunDueTime runs a job for a due time that was missed or skipped. Its handler sees that time.
// Unless it is nil, seen is the Explanation.RunLater that the caller knows of, or 0 for none. A newer one refuses the run.
func (s *Scheduler) RunDueTime(ctx context.Context, id ID, due time.Time, seen *ID) (Execution, error) {
	if err := requireJob(s.store.Session(ctx), id, noSuchJob(id)); err != nil {
		return Execution{}, err
	}
	found, err := s.explain(ctx, id, due.UnixMilli(), due.UnixMilli())
	if err != nil {
		return Execution{}, err
	}
	if found.Verdict != WasMissed && found.Verdict != WasSkipped {
		return Execution{}, problem.InField(problem.Invalid, "at", "is not a due time that was missed or skipped")
	}
	return s.runManually(ctx, manualRun{jobID: id, due: due, seen: seen})
}

// manualRun is a request to run a job by hand.
type manualRun struct {
	jobID    ID
	oneOff   params.Values
	due      time.Time
	seen     *ID  // It is the argument of RunDueTime that has this name.
	alone    bool // The jobs that run after it are left out.
	keyed    keyedRequest
	handlers handlerSet
	node     string // It is empty for a handler that only workers have.
}

func (s *Scheduler) runManually(ctx context.Context, request manualRun) (Execution, error) {
	request.keyed = keyedRequestIn(ctx, "run", request.jobID)
	return startOnce(ctx, s, request.keyed, s.Execution, func() (Execution, error) { return s.startManualRun(ctx, request) })
}

func (s *Scheduler) startManualRun(ctx context.Context, request manualRun) (Execution, error) {
	id, oneOff := request.jobID, request.oneOff
	if err := s.writable(); err != nil {
		return Execution{}, err
	}
	rows, err := s.store.Session(ctx).Jobs(id)
	if err != nil {
		return Execution{}, err
	}
	if len(rows) == 0 || rows[0].DeletedIn != 0 {
		return Execution{}, noSuchJob(id)
	}
	if err := cmp.Or(requireRunnable(s.store.Session(ctx), &rows[0], oneOff), refuseHiddenParts(ctx, rows[0].Group, oneOff)); err != nil {
		return Execution{}, err
	}
	// A client that cannot reach Redis does not know whether the nodes can.
	if down := !s.Health().Redis || s.node.Cluster.Coord.SetClock(ctx) != nil; down && !s.stores.RedisOptional {
		return Execution{}, problem.New(problem.Unavailable, "Redis is unavailable, and nothing starts until it is back")
	}
	if request.handlers, err = s.handlersFor(ctx, rows[0].Handler); err != nil {
		return Execution{}, err
	}
	if handler, _ := request.handlers.find(rows[0].Handler); !handler.OnWorkers || rows[0].System() {
		if request.node, err = s.pickRunner(ctx, &rows[0], len(oneOff) > 0); err != nil {
			return Execution{}, err
		}
	}
	var stored *store.Execution
	err = s.store.Transact(ctx, func(session *store.Session) (err error) {
		stored, err = s.storeManualRun(ctx, session, request)
		return err
	})
	if err != nil {
		return Execution{}, err
	}
	s.node.Cluster.Notices.Holds.Send(ctx)
	return s.readerFor(ctx).execution(stored)
}

func requireRunnable(session *store.Session, row *store.Job, oneOff params.Values) error {
	if err := requireReach(session, row.Group, noSuchJob(row.ID)); err != nil {
		return err
	}
	if len(oneOff) > 0 && !session.Authority().GiveParams.Has(row.Group) {
		return notAllowedIn(row.Group)
	}
	return nil
}

func (s *Scheduler) storeManualRun(ctx context.Context, session *store.Session, request manualRun) (*store.Execution, error) {
	if _, err := session.LockMarks(request.jobID); err != nil {
		return nil, err
	}
	rows, err := session.Jobs(request.jobID)
	if err != nil {
		return nil, err
	}
	row := &rows[0]
	if row.DeletedIn != 0 {
		return nil, noSuchJob(row.ID)
	}
	// The job may have been moved since it was first read.
	if err := requireRunnable(session, row, request.oneOff); err != nil {
		return nil, err
	}
	if err := refuseUnseenRun(session, request); err != nil {
		return nil, err
	}
	j, err := s.node.Catalog.Read(row)
	if err != nil {
		return nil, err
	}
	if len(request.oneOff) > 0 {
		if err := s.applyOneOffParams(j, row, request, s.guardsIn(ctx, session)); err != nil {
			return nil, err
		}
		if s.holdsUnsealed(j.Params) {
			if err := session.AddUnsealed(row.ID); err != nil {
				return nil, err
			}
		}
	}
	j.IsRoot = j.IsRoot && !request.alone
	now := s.clock.Millis()
	work := queue.NewWork(j, s.ids.Next(now), now)
	x := &work.Execution
	x.ManualID, x.Trigger, x.Actor, x.OneOff = x.ID, job.TriggerManual, audit.ActorOf(ctx).Name, joinNames(request.oneOff)
	x.ScheduledAt = cmp.Or(millis(request.due), now)
	x.LastScheduledAt = x.ScheduledAt
	if err := request.keyed.remember(session, x.ID, now); err != nil {
		return nil, err
	}
	if err := confirmInFreeze(ctx, session, work, now); err != nil {
		return nil, err
	}
	if err := session.Audit(ctx, jobEntry("job.run", row, runDetail(work))); err != nil {
		return nil, err
	}
	if err := session.SaveTraceparent(x.ID, s.tracer.RequestIn(ctx)); err != nil {
		return nil, err
	}
	work.Manual = true
	return x, s.enqueueManualRun(session, j, work, request.node, now)
}

// enqueueManualRun applies the job's overlap policy to a manual run. A run that may start goes to the node, if there is one.
func (s *Scheduler) enqueueManualRun(session *store.Session, j *catalog.Job, work *store.Work, nodeID string, now int64) error {
	blockers, err := queue.Blockers(session, map[ID]*catalog.Job{j.ID: j})
	if err != nil {
		return err
	}
	blocker := blockers[j.ID]
	if blocker != nil {
		if first, err := queue.GoFirst(session, work, blocker, now); err != nil {
			return err
		} else if first {
			blocker = nil
		}
	}
	if blocker != nil && j.WaitsForLock() {
		return s.node.Queue.EnqueueByOverlap(session, j, work)
	}
	if blocker != nil {
		x := &work.Execution
		x.Status, x.Reason, x.BlockerID, x.FinishedAt = Skipped, ReasonOverlap, blocker.ExecutionID, now
		outcome := store.Outcome{JobID: j.ID, ExecutionID: x.ID, Status: Skipped, Count: 1, ListedAt: now, At: now}
		return s.node.Queue.StoreGaps(session, queue.Gaps{Added: []store.Execution{*x}, Outcomes: []store.Outcome{outcome}})
	}
	if work.Pool != "" || nodeID == "" {
		return s.enqueueUnassigned(session, work)
	}
	// The node's row is locked last, because its heartbeat has to wait for that lock.
	runner, err := session.LockNode(nodeID)
	if err != nil {
		return err
	}
	carried, err := session.CountManualRuns(runner.ID)
	if err != nil {
		return err
	}
	if carried >= int64(runner.ManualRuns) {
		return problem.New(problem.TooMany, "the node %q already has %d unfinished manual runs, which is its limit", runner.Name, carried)
	}
	queue.Assign(work, runner.ID, runner.Name)
	return s.node.Queue.Enqueue(session, work)
}

// refuseUnseenRun needs the job's mark to be locked, so that of two requests at once the second sees the first's run.
func refuseUnseenRun(session *store.Session, request manualRun) error {
	if request.seen == nil {
		return nil
	}
	later, err := session.LastManualRunFor(request.jobID, millis(request.due))
	if err != nil || later == nil || later.ID == *request.seen {
		return err
	}
	return problem.New(problem.Conflict, "%s has run it for that time meanwhile, so it was not run again", later.Actor)
}
