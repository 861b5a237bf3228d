package api

import (
	"cmp"
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func (s *server) historyOperations() {
	serve(s, operation{"listExecutions", "GET /executions", "List executions, newest first", rbac.LogList, http.StatusOK}, s.listExecutions)
	serve(s, operation{"clearExecutions", "POST /executions/clear", "Delete the finished executions that match", rbac.LogRemove, http.StatusOK}, s.clearExecutions)
	serve(s, operation{"explainJob", "GET /jobs/{id}/explain", "Say what became of a job at a time", rbac.LogList, http.StatusOK}, withID(s.explainJob))
}

// ExecutionFilter picks executions, in a query string or in a body.
type ExecutionFilter struct {
	JobID   string    `query:"job_id" json:"job_id,omitempty" minLength:"1"`
	Group   string    `query:"group" json:"group,omitempty" minLength:"1" doc:"The group that the job is in now, or that the task was enqueued in."`
	Status  string    `query:"status" json:"status,omitempty" minLength:"1"`
	Node    string    `query:"node" json:"node,omitempty" minLength:"1"`
	Trigger string    `query:"trigger" json:"trigger,omitempty" minLength:"1"`
	From    time.Time `query:"from" json:"from" required:"false" doc:"The earliest due time, or time of a manual run."`
	To      time.Time `query:"to" json:"to" required:"false" doc:"The end of the range, which is left out."`
}

func (f ExecutionFilter) parse() (scheduler.ExecutionFilter, error) {
	filter := scheduler.ExecutionFilter{
		Status: scheduler.Status(strings.TrimSpace(f.Status)), Trigger: job.Trigger(strings.TrimSpace(f.Trigger)),
		Group: strings.TrimSpace(f.Group), Node: strings.TrimSpace(f.Node), From: f.From, To: f.To,
	}
	var wrong problem.Fields
	// A script's blank variable must not widen what is cleared.
	for _, text := range []struct{ field, value string }{{"group", f.Group}, {"status", f.Status}, {"node", f.Node}, {"trigger", f.Trigger}} {
		if text.value != "" && strings.TrimSpace(text.value) == "" {
			wrong.Add(text.field, "must not be empty")
		}
	}
	if f.JobID != "" {
		var err error
		filter.JobID, err = scheduler.ParseID(f.JobID)
		wrong.Nest("job_id", err)
	}
	return filter, wrong.Err()
}

type executionQuery struct {
	Paging
	ExecutionFilter
}

func (s *server) listExecutions(ctx context.Context, in executionQuery) (List[Execution], error) {
	filter, err := in.parse()
	if err != nil {
		return List[Execution]{}, err
	}
	return listInBatches(in.Paging, func(limit int, cursor string) (page.Of[scheduler.Execution], error) {
		filter.Limit, filter.Cursor = limit, cursor
		return s.Scheduler.Executions(ctx, filter)
	})
}

// listInBatches keeps few whole results in memory at a time.
func listInBatches(in Paging, read func(limit int, cursor string) (page.Of[scheduler.Execution], error)) (List[Execution], error) {
	list := List[Execution]{Items: []Execution{}, NextCursor: in.Cursor}
	for {
		batch, err := read(min(in.Limit-len(list.Items), web.HistoryBatch), list.NextCursor)
		if err != nil {
			return list, err
		}
		list.Items, list.NextCursor = append(list.Items, each(batch.Items, presentListedExecution)...), batch.Next
		if batch.Next == "" || len(list.Items) == in.Limit {
			return list, nil
		}
	}
}

// Clearing says which history to delete.
type Clearing struct {
	ExecutionFilter
	All bool `json:"all,omitempty" doc:"Needed when there is no filter, so that a script's empty variable deletes nothing."`
}

// Cleared says how much history went.
type Cleared struct {
	Deleted int64 `json:"deleted"`
}

func (s *server) clearExecutions(ctx context.Context, in struct{ Body Clearing }) (Cleared, error) {
	filter, err := in.Body.parse()
	if err != nil {
		return Cleared{}, err
	}
	if filter == (scheduler.ExecutionFilter{}) && !in.Body.All {
		return Cleared{}, problem.InField(problem.Invalid, "all", "must be true to clear history with no filter")
	}
	deleted, err := s.Scheduler.ClearExecutions(ctx, filter)
	return Cleared{deleted}, err
}

// Explanation is what became of a job at a time.
type Explanation struct {
	Verdict   string     `json:"verdict" enum:"ran,awaits_upstream,awaits_node,not_in_run,root_hidden,cancelled,skipped,missed,disabled,deleted,not_created,not_due,pending,undecided,expired,not_started,ended,day_off,other_working_day,calendar_missing"`
	DueAt     Time       `json:"due_at" doc:"The due time that the answer is about, if there was one."`
	Execution *Execution `json:"execution,omitempty" doc:"The due time's own, if it has one."`
	RunLater  *Execution `json:"run_later,omitempty" doc:"The latest run by hand or by a backfill, for a time that did not run when it was due."`
	Actor     string     `json:"actor" doc:"Who disabled or deleted the job."`
	Reason    string     `json:"reason" doc:"Why it was disabled, the steps that it waits for, the name of the day off, or why a time that waits to be caught up was missed."`
	Since     Time       `json:"since" doc:"When it was disabled, deleted or created, or when its schedule starts or ended."`
	Previous  Time       `json:"previous" doc:"For not_due, the due time before."`
	Next      Time       `json:"next" doc:"For not_due, the due time after."`
	Root      string     `json:"root,omitempty" doc:"For a step that has no execution then, the name of its root. The verdicts that any job can get are then about the root."`
	Calendar  string     `json:"calendar,omitempty" doc:"For day_off, other_working_day and calendar_missing."`
	MovedTo   Time       `json:"moved_to" doc:"For day_off, the due time that stood in for it."`
}

type explainQuery struct {
	ByID
	At time.Time `query:"at" required:"true" doc:"A time on the minute stands for that minute, and any other for its second."`
}

func (s *server) explainJob(ctx context.Context, id scheduler.ID, in explainQuery) (Explanation, error) {
	found, err := s.Scheduler.Explain(ctx, id, in.At)
	explanation := Explanation{
		Verdict: string(found.Verdict), DueAt: Time{found.DueAt}, Actor: found.Actor, Reason: cmp.Or(found.Reason, string(found.MissedFor)),
		Since: Time{found.Since}, Previous: Time{found.Previous}, Next: Time{found.Next},
		Root: found.Root, Calendar: found.Calendar, MovedTo: Time{found.MovedTo},
	}
	if found.Execution != nil && found.Root == "" {
		explanation.Execution = new(presentExecution(*found.Execution))
	}
	if found.RunLater != nil {
		explanation.RunLater = new(presentExecution(*found.RunLater))
	}
	return explanation, err
}
