package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func (s *server) backfillOperations() {
	start := s.describe(operation{"backfillJob", "POST /jobs/{id}/backfill", "Run a job for the due times of a past period", rbac.JobRun, http.StatusAccepted})
	huma.Register(s.api, start, s.backfillJob)
	serve(s, operation{"listBackfills", "GET /backfills", "List backfills, newest first", rbac.JobList, http.StatusOK}, s.listBackfills)
	serve(s, operation{"getBackfill", "GET /backfills/{id}", "Get a backfill with its progress", rbac.JobList, http.StatusOK}, onBackfill(s.Scheduler.Backfill))
	serve(s, operation{"cancelBackfill", "POST /backfills/{id}/cancel", "Stop a backfill, and cancel its unfinished executions", rbac.JobRun, http.StatusOK},
		onBackfill(s.Scheduler.CancelBackfill))
	serveDelete(s, operation{"deleteBackfill", "DELETE /backfills/{id}", "Cancel a backfill and forget it. Its executions stay", rbac.JobRun, http.StatusNoContent},
		s.Scheduler.DeleteBackfill)
}

// Backfill runs a job for the due times of a past period, in order.
type Backfill struct {
	ID          string `json:"id"`
	JobID       string `json:"job_id"`
	Actor       string `json:"actor"`
	From        Time   `json:"from"`
	To          Time   `json:"to"`
	Which       string `json:"which" enum:"missing,unsuccessful,all"`
	Parallel    int    `json:"parallel"`
	Status      string `json:"status" enum:"RUNNING,SUCCESS,FAILED,CANCELLED" doc:"FAILED once it is over, if any of its executions failed or was cancelled."`
	Count       int    `json:"count" doc:"How many due times it has."`
	Done        int    `json:"done" doc:"How many of them have an outcome."`
	Succeeded   int    `json:"succeeded"`
	Failed      int    `json:"failed"`
	Skipped     int    `json:"skipped"`
	Cancelled   int    `json:"cancelled"`
	ReachedAt   Time   `json:"reached_at" doc:"The latest due time that has become an execution."`
	CancelledBy string `json:"cancelled_by"`
	CreatedAt   Time   `json:"created_at"`
	FinishedAt  Time   `json:"finished_at"`
}

func presentBackfill(b scheduler.Backfill) Backfill {
	return Backfill{
		ID: b.ID.String(), JobID: b.JobID.String(), Actor: b.Actor, From: Time{b.From}, To: Time{b.To}, Which: string(b.Which), Parallel: b.Parallel,
		Status: string(b.Status), Count: b.Count, Done: b.Done(), Succeeded: b.Succeeded, Failed: b.Failed, Skipped: b.Skipped, Cancelled: b.Cancelled,
		ReachedAt: Time{b.ReachedAt}, CancelledBy: b.CancelledBy, CreatedAt: Time{b.CreatedAt}, FinishedAt: Time{b.FinishedAt},
	}
}

func onBackfill(call func(context.Context, scheduler.ID) (scheduler.Backfill, error)) func(context.Context, ByID) (Backfill, error) {
	return withID(func(ctx context.Context, id scheduler.ID, _ ByID) (Backfill, error) {
		b, err := call(ctx, id)
		return presentBackfill(b), err
	})
}

// BackfillRequest asks for a backfill.
type BackfillRequest struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to" doc:"Both ends are included. The part of the period that is still to come is left out."`
	Which    string    `json:"which,omitempty" doc:"missing (the default) is the times that never ran, unsuccessful is those and the ones that failed or were cancelled, and all is every one."`
	Parallel *int      `json:"parallel,omitempty" doc:"How many may run at once, from 1 (the default) to 100. It is 1 unless the job allows overlap."`
	DryRun   bool      `json:"dry_run,omitempty" doc:"Answer 200 with the times, and start nothing."`
}

// previewedTimes is how many due times a dry run lists.
const previewedTimes = 1000

// BackfillAnswer is a backfill that has started, or what a dry run found.
type BackfillAnswer struct {
	ID    string `json:"id" doc:"Empty for a dry run."`
	Count int    `json:"count"`
	Times []Time `json:"times,omitzero" required:"false" doc:"Of a dry run, the first 1,000."`
}

type backfillInput struct {
	ByID
	Idempotent
	Body BackfillRequest
}

type backfillOutput struct {
	Status int
	Body   BackfillAnswer
}

func (s *server) backfillJob(ctx context.Context, in *backfillInput) (*backfillOutput, error) {
	out, err := withID(s.startOrPreviewBackfill)(ctx, *in)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return &out, nil
}

func (s *server) startOrPreviewBackfill(ctx context.Context, id scheduler.ID, in backfillInput) (backfillOutput, error) {
	request := scheduler.BackfillRequest{From: in.Body.From, To: in.Body.To, Which: scheduler.Which(in.Body.Which), Parallel: 1}
	if in.Body.Parallel != nil {
		request.Parallel = *in.Body.Parallel
	}
	if !in.Body.DryRun {
		b, err := s.Scheduler.StartBackfill(scheduler.WithIdempotencyKey(ctx, in.IdempotencyKey), id, request, nil)
		return backfillOutput{http.StatusAccepted, BackfillAnswer{ID: b.ID.String(), Count: b.Count}}, err
	}
	preview, err := s.Scheduler.PreviewBackfill(ctx, id, request)
	listed := each(preview.Times[:min(len(preview.Times), previewedTimes)], func(at time.Time) Time { return Time{at} })
	return backfillOutput{http.StatusOK, BackfillAnswer{Count: len(preview.Times), Times: listed}}, err
}

type backfillQuery struct {
	Paging
	JobID string `query:"job_id" minLength:"1"`
}

func (s *server) listBackfills(ctx context.Context, in backfillQuery) (List[Backfill], error) {
	var jobID scheduler.ID
	if in.JobID != "" {
		var wrong problem.Fields
		id, err := scheduler.ParseID(in.JobID)
		wrong.Nest("job_id", err)
		if err != nil {
			return List[Backfill]{}, wrong.Err()
		}
		jobID = id
	}
	found, err := s.Scheduler.Backfills(ctx, jobID, in.Limit, in.Cursor)
	return listOf(found, presentBackfill), err
}
