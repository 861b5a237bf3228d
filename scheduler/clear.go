package scheduler

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Deleting history cannot make a due time run again or look missed: that is decided by the job's
// mark, which nothing here touches.

// DeleteExecution deletes a finished execution, with its attempts and its log.
func (s *Scheduler) DeleteExecution(ctx context.Context, id ID) error {
	if err := s.writable(); err != nil {
		return err
	}
	row, err := executionRow(s.store.Session(ctx), id)
	if err != nil {
		return err
	}
	if !row.Status.Finished() {
		return problem.New(problem.Conflict, "that execution has not finished: cancel it first")
	}
	runs, err := s.store.Session(ctx).RunStatuses(row.RootID)
	if err != nil {
		return err
	}
	if runs[row.RootID] == Running {
		return problem.New(problem.Conflict, "that execution is a step of a run that is still under way: cancel the run first")
	}
	return s.erase(ctx, []ID{id}, executionEntry("execution.delete", row))
}

// ClearExecutions deletes the finished executions that match a filter, and returns how many went.
// Of a range that crosses an end of the period, it deletes only the due times inside. It works in
// small batches, so an error leaves the rest in place.
func (s *Scheduler) ClearExecutions(ctx context.Context, filter ExecutionFilter) (int64, error) {
	if err := s.writable(); err != nil {
		return 0, err
	}
	q, err := s.clearing(ctx, filter)
	if err != nil {
		return 0, err
	}
	if err := s.cutRangesAtEnds(ctx, q); err != nil {
		return 0, err
	}
	return s.eraseAll(ctx, q, nil, audit.Entry{Action: "execution.clear", SubjectKind: "history", Detail: describeQuery(q), JobID: int64(q.JobID)})
}

// clearing leaves out what arrives meanwhile, which was not asked for.
func (s *Scheduler) clearing(ctx context.Context, filter ExecutionFilter) (store.ExecutionQuery, error) {
	q, err := s.withinReach(s.store.Session(ctx), filter)
	q.To = min(cmp.Or(q.To, store.Never), cmp.Or(q.FinishedBy, s.clock.Millis())+1, s.clock.Millis()+1)
	return q, err
}

// ClearCountLimit is where CountClearable stops counting.
const ClearCountLimit = 100_000

// CountClearable says how many executions ClearExecutions would delete, up to ClearCountLimit.
func (s *Scheduler) CountClearable(ctx context.Context, filter ExecutionFilter) (int64, error) {
	q, err := s.clearing(ctx, filter)
	if err != nil {
		return 0, err
	}
	session := s.store.Session(ctx)
	count, err := session.CountFinished(q, ClearCountLimit)
	if err != nil || q.From == 0 || q.From >= q.To {
		return count, err
	}
	ranges, err := session.RangesAcross(q, q.From, ClearCountLimit)
	return min(count+int64(len(ranges)), ClearCountLimit), err
}

func describeQuery(q store.ExecutionQuery) string {
	terms := url.Values{}
	add := func(name, value string, set bool) {
		if set {
			terms.Set(name, value)
		}
	}
	add("job_id", q.JobID.String(), q.JobID != 0)
	if q.Among != nil {
		terms["group"] = q.Among.Groups.Names()
	}
	add("status", string(q.Status), q.Status != "")
	add("node", q.Node, q.Node != "")
	add("trigger", string(q.Trigger), q.Trigger != "")
	add("from", instant(q.From).Format(time.RFC3339), q.From != 0)
	add("to", instant(q.To).Format(time.RFC3339), true)
	plain, _ := url.QueryUnescape(terms.Encode()) // What was just encoded decodes.
	return plain
}

const longestRest = 200 * time.Millisecond

// picker says which of a batch of executions to delete.
type picker func([]store.Execution) ([]store.Execution, error)

// eraseAll walks matching history from its oldest end, and deletes all of it or what pick chooses.
func (s *Scheduler) eraseAll(ctx context.Context, q store.ExecutionQuery, pick picker, entries ...audit.Entry) (erased int64, err error) {
	q.OldestFirst = true
	for {
		began := time.Now()
		rows, err := s.store.Session(ctx).ListFinished(q)
		if err != nil || len(rows) == 0 {
			return erased, err
		}
		q.After = rows[len(rows)-1].Position()
		if pick != nil {
			if rows, err = pick(rows); err != nil {
				return erased, err
			}
		}
		if len(rows) == 0 {
			continue
		}
		if err := s.erase(ctx, store.IDsOf(rows, func(e store.Execution) ID { return e.ID }), entries...); err != nil {
			return erased, err
		}
		erased, entries = erased+int64(len(rows)), nil
		// Deleting flat out can outrun the database's flushing, which then stalls every write.
		time.Sleep(min(time.Since(began)/4, longestRest))
	}
}

// erase deletes a batch of finished executions. Long logs go in transactions of their own, the first
// of which has the audit entries.
func (s *Scheduler) erase(ctx context.Context, ids []ID, entries ...audit.Entry) error {
	if err := s.eraseParts(ctx, ids); err != nil {
		return err
	}
	for more := true; more; entries = nil {
		err := s.store.Transact(ctx, func(session *store.Session) (err error) {
			if len(entries) > 0 {
				if err := session.Audit(ctx, entries...); err != nil {
					return err
				}
			}
			// A run may have been resumed, or a task retried, since these executions were listed.
			if ids, err = session.OutsideRunsUnderWay(ids); err != nil {
				return err
			}
			if ids, err = session.WithoutUnfinishedTasks(ids); err != nil || len(ids) == 0 {
				more = false
				return err
			}
			if more, err = session.DeleteLogs(ids); err != nil || more {
				return err
			}
			return s.deleteFromHistory(session, ids)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
