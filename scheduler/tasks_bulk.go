package scheduler

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// requireAddTasks is for running a task once more, which the permission to run jobs does not allow by itself.
func requireAddTasks(ctx context.Context, task *store.Execution) error {
	if !authority.Of(ctx).AddTasks.Has(task.JobGroup) {
		return problem.New(problem.Forbidden, "running a task once more needs the permission to enqueue tasks in the group %q", task.JobGroup)
	}
	return nil
}

// SweptTasks is what came of acting on all the tasks that match.
type SweptTasks struct {
	Done int64
	// Refused counts those that were not retried because the caller could not enqueue them now, and Refusal is the first reason.
	Refused int64
	Refusal *problem.Error
}

// RetryTasks gives the failed tasks that match a filter more attempts. It spares those that failed after asOf,
// or after the call began if that is zero, so a second call with the same asOf does nothing.
// It works in small batches, so an error leaves the rest as they were.
func (s *Scheduler) RetryTasks(ctx context.Context, filter TaskFilter, asOf time.Time) (SweptTasks, error) {
	handlers, err := s.readTaskHandlers(s.store.Session(ctx))
	if err != nil {
		return SweptTasks{}, err
	}
	may := authority.Of(ctx)
	return s.sweepTasks(ctx, filter, asOf, taskSweep{
		action: "task.retry_all", groups: may.Reach.Intersection(may.AddTasks), states: []TaskState{TaskFailed}, announce: s.announceTasks,
		act: s.retryBatch, screen: func(batch *sweptBatch) (SweptTasks, error) { return s.screenRetries(ctx, handlers, batch) },
	})
}

// CancelTasks is like RetryTasks. It cancels the tasks that are waiting, or running if the filter says so,
// and spares those that came to be so after asOf.
func (s *Scheduler) CancelTasks(ctx context.Context, filter TaskFilter, asOf time.Time) (SweptTasks, error) {
	return s.sweepTasks(ctx, filter, asOf, taskSweep{
		action: "task.cancel_all", groups: authority.Of(ctx).Reach, states: []TaskState{TaskWaiting, TaskRunning},
		announce: s.node.Cluster.Notices.Holds.Send, act: s.cancelBatch,
	})
}

// taskSweep is something that is done to all the tasks that match.
type taskSweep struct {
	action string
	groups authority.Groups
	states []TaskState // Those that it can be done in. The first is the default.
	// screen, if it is set, takes the tasks that are refused out of a batch. It may be slow, so no transaction is open meanwhile.
	screen   func(*sweptBatch) (SweptTasks, error)
	act      func(*store.Session, sweptBatch) (done int64, err error)
	announce func(context.Context)
}

// sweptBatch is tasks that were in a state when they were listed, which was without a lock.
type sweptBatch struct {
	places []store.TaskPosition
	state  TaskState
	asOf   int64
}

func (s *Scheduler) sweepTasks(ctx context.Context, filter TaskFilter, asOf time.Time, sweep taskSweep) (total SweptTasks, err error) {
	if err := s.writable(); err != nil {
		return total, err
	}
	var wrong problem.Fields
	filter.State = typed.Choice(&wrong, "state", filter.State, sweep.states[0], sweep.states...)
	if err := wrong.Err(); err != nil {
		return total, err
	}
	whole, err := filter.queryIn(s.store.Session(ctx), sweep.groups)
	if err != nil {
		return total, err
	}
	batch := sweptBatch{state: filter.State, asOf: s.clock.Millis()}
	if !asOf.IsZero() {
		batch.asOf = min(batch.asOf, asOf.UnixMilli())
	}
	entry := sweep.entry(filter, batch.asOf)
	for _, q := range kindByKind(whole) {
		for more := true; more; {
			began := time.Now()
			if batch.places, err = s.store.Session(ctx).ListTasks(q, store.BatchSize); err != nil {
				return total, err
			}
			if len(batch.places) == 0 {
				break
			}
			q.After, more = &batch.places[len(batch.places)-1], len(batch.places) == store.BatchSize
			var swept SweptTasks
			if sweep.screen != nil {
				if swept, err = sweep.screen(&batch); err != nil {
					return total, err
				}
			}
			err = s.store.Transact(ctx, func(session *store.Session) (err error) {
				if swept.Done, err = sweep.act(session, batch); err != nil || swept.Done == 0 || total.Done > 0 {
					return err
				}
				return session.Audit(ctx, entry)
			})
			if err != nil {
				return total, err
			}
			total = SweptTasks{total.Done + swept.Done, total.Refused + swept.Refused, cmp.Or(total.Refusal, swept.Refusal)}
			if swept.Done > 0 {
				sweep.announce(ctx)
			}
			time.Sleep(min(time.Since(began)/4, longestRest)) // As when history is cleared, other writes need their turn.
		}
	}
	return total, nil
}

// kindByKind splits a query so that no batch reads rows only to merge them. A search has one index for all kinds.
func kindByKind(whole store.TaskQuery) (queries []store.TaskQuery) {
	if whole.Key != "" {
		return []store.TaskQuery{whole}
	}
	for _, kind := range whole.Kinds {
		queries = append(queries, store.TaskQuery{Kinds: []ID{kind}, State: whole.State})
	}
	return queries
}

func (sweep taskSweep) entry(filter TaskFilter, asOf int64) audit.Entry {
	terms := url.Values{"group": sweep.groups.Names(), "as_of": {instant(asOf).Format(time.RFC3339)}}
	for name, value := range map[string]string{"group": filter.Group, "state": string(filter.State), "key": filter.Key, "key_prefix": filter.KeyPrefix} {
		if value != "" {
			terms.Set(name, value)
		}
	}
	return audit.Entry{Action: sweep.action, SubjectKind: "tasks", Subject: cmp.Or(filter.Handler, AllHandlers), Detail: terms.Encode()}
}

// AllHandlers is the subject, in the audit trail, of what was done to tasks whatever their handler.
const AllHandlers = "*"

// screenRetries passes over a task that is refused, so that one whose handler is gone holds up no other.
func (s *Scheduler) screenRetries(ctx context.Context, handlers handlerSet, batch *sweptBatch) (swept SweptTasks, err error) {
	session := s.store.Session(ctx)
	rows, err := session.Executions(idsAt(batch.places)...)
	if err != nil {
		return swept, err
	}
	rows = batch.failedInTime(rows)
	specs, err := s.specsOf(session, rows...)
	if err != nil {
		return swept, err
	}
	checker := s.newTaskChecker(ctx, session, handlers)
	batch.places = nil
	for i, spec := range specs {
		_, err := checker.checkTask(spec)
		switch refusal, _ := errors.AsType[*problem.Error](err); {
		case err == nil:
			batch.places = append(batch.places, store.TaskPosition{ID: rows[i].ID, Kind: rows[i].JobID})
		case problem.Is(err, problem.Invalid) || problem.Is(err, problem.Forbidden):
			swept.Refused, swept.Refusal = swept.Refused+1, cmp.Or(swept.Refusal, refusal)
		default:
			return swept, err
		}
	}
	return swept, nil
}

func (s *Scheduler) retryBatch(session *store.Session, batch sweptBatch) (int64, error) {
	rows, err := session.LockExecutions(idsAt(batch.places)...)
	if err != nil {
		return 0, err
	}
	retried, err := s.node.Queue.RetryTasks(session, store.IDsOf(batch.failedInTime(rows), func(row store.Execution) ID { return row.ID }))
	return int64(len(retried)), err
}

// failedInTime keeps the tasks that had failed by the batch's asOf, and have not been retried since.
func (batch sweptBatch) failedInTime(rows []store.Execution) []store.Execution {
	return slices.DeleteFunc(rows, func(row store.Execution) bool { return row.Status != Failed || row.FinishedAt > batch.asOf })
}

func (s *Scheduler) cancelBatch(session *store.Session, batch sweptBatch) (int64, error) {
	keys := make([]store.QueueKey, len(batch.places))
	for i, place := range batch.places {
		keys[i] = store.QueueKeyOfTask(place.Kind, place.ID)
	}
	locked, err := session.LockQueueRows(keys)
	if err != nil {
		return 0, err
	}
	works, err := session.WithExecutions(locked)
	if err != nil {
		return 0, err
	}
	failedSince, err := session.AttemptEndedAfter(idsAt(batch.places), batch.asOf)
	if err != nil {
		return 0, err
	}
	var chosen []store.QueueRow
	for _, work := range works {
		if batch.stillHas(work) && !slices.Contains(failedSince, work.ExecutionID) {
			chosen = append(chosen, work.QueueRow)
		}
	}
	if len(chosen) == 0 {
		return 0, nil
	}
	return int64(len(chosen)), s.node.Queue.Cancel(session, chosen)
}

// stillHas reports whether an unfinished task is in the batch's state, and was neither enqueued, started nor retried by hand since asOf.
func (batch sweptBatch) stillHas(work *store.Work) bool {
	x := &work.Execution
	retriedSince := x.Status == Queued && work.NotBefore > max(batch.asOf, x.ScheduledAt)
	return slices.Contains(batch.state.Statuses(), x.Status) && !work.Cancelled && max(x.ListedAt, x.AttemptStartedAt) <= batch.asOf && !retriedSince
}
