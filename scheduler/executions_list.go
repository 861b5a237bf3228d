package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// ExecutionFilter picks executions. A zero field does not narrow it.
type ExecutionFilter struct {
	JobID    ID
	Group    string // The one that the job is in now, or that the task was enqueued in.
	Status   Status
	Node     string
	Trigger  job.Trigger
	From, To time.Time // On ListedAt; To is left out.
	// FinishedBy holds a clearing to what had finished when it was counted.
	FinishedBy time.Time

	OldestFirst bool
	Limit       int
	Cursor      string
}

func (f ExecutionFilter) query() (store.ExecutionQuery, error) {
	var wrong problem.Fields
	q := store.ExecutionQuery{
		JobID: f.JobID, Node: strings.TrimSpace(f.Node), From: millis(f.From), To: millis(f.To), OldestFirst: f.OldestFirst,
		FinishedBy: millis(f.FinishedBy),
		Status:     typed.Choice(&wrong, "status", f.Status, "", Statuses()...),
		Trigger:    typed.Choice(&wrong, "trigger", f.Trigger, "", job.TriggerSchedule, job.TriggerManual, job.TriggerCatchUp, job.TriggerAfter, job.TriggerBackfill, job.TriggerTask),
	}
	typed.Text(&wrong, "group", f.Group, NameLimit)
	typed.Text(&wrong, "node", q.Node, NameLimit)
	if !f.To.IsZero() && (q.To <= 0 || f.To.Before(f.From)) {
		wrong.Add("to", "must be later than the start of the range")
	}
	return q, wrong.Err()
}

// Executions returns a page of history, newest first unless the filter says otherwise.
func (s *Scheduler) Executions(ctx context.Context, filter ExecutionFilter) (page.Of[Execution], error) {
	var list page.Of[Execution]
	q, err := s.withinReach(s.store.Session(ctx), filter)
	if err != nil {
		return list, err
	}
	if q.After, err = decodeCursor[store.ExecutionPosition](filter.Cursor); err != nil {
		return list, err
	}
	limit, err := pageSize(filter.Limit)
	if err != nil {
		return list, err
	}
	rows, err := s.store.Session(ctx).ListExecutions(q, limit+1)
	if err != nil {
		return list, err
	}
	if len(rows) > limit {
		rows = rows[:limit]
		list.Next = encodeCursor(rows[limit-1].Position())
	}
	list.Items, err = s.readerFor(ctx).listed(rows)
	return list, err
}

// RecentExecutions returns each job's newest executions outside backfills, newest first, without
// results, and with params only beside an error.
func (s *Scheduler) RecentExecutions(ctx context.Context, jobIDs []ID, each int) (map[ID][]Execution, error) {
	session := s.store.Session(ctx)
	jobIDs, err := keepJobsIn(session, session.Authority().ListHistory, slices.DeleteFunc(slices.Clone(jobIDs), ID.IsTaskKind), itself)
	if err != nil {
		return nil, err
	}
	rows, err := session.Recent(jobIDs, each)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b store.Execution) int {
		return cmp.Or(cmp.Compare(b.ListedAt, a.ListedAt), cmp.Compare(b.ManualID, a.ManualID))
	})
	executions, err := s.readerFor(ctx).executions(rows)
	return byJob(executions, func(e Execution) ID { return e.JobID }), err
}

// ExecutionGroups lists the groups that history can be filtered by. Deleted jobs and tasks have history too.
func (s *Scheduler) ExecutionGroups(ctx context.Context) ([]string, error) {
	session := s.store.Session(ctx)
	view, err := s.jobsIn(session, session.Authority().Reach)
	if err != nil {
		return nil, err
	}
	_, ofTasks, err := s.TaskChoices(ctx)
	groups := authority.GroupsNamed(slices.Concat(ofTasks, view.DeletedGroups, view.Groups)...).Names()
	return groups[:min(len(groups), MaxLimit)], err
}

// ExecutionNodes lists the node names that history can be filtered by.
func (s *Scheduler) ExecutionNodes(ctx context.Context) ([]string, error) {
	return s.store.Session(ctx).ExecutionNodes()
}
