package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Part is one item or shard of an execution that fans out.
type Part struct {
	ID             string    `json:"id" doc:"It stands for an execution's id in the calls that read an execution and its log."`
	Index          int       `json:"index" doc:"From 0."`
	Item           string    `json:"item" doc:"Empty for a shard. An element that is not a string is its JSON."`
	IdempotencyKey string    `json:"idempotency_key"`
	Status         string    `json:"status" enum:"QUEUED,RUNNING,RETRYING,SUCCESS,FAILED,CANCELLED,SKIPPED"`
	Error          string    `json:"error" doc:"The first line of the latest attempt's error."`
	Node           string    `json:"node"`
	StartedAt      Time      `json:"started_at"`
	FinishedAt     Time      `json:"finished_at"`
	Attempts       []Attempt `json:"attempts" nullable:"false"`
}

// FanOut is what an execution that has fanned out adds to its JSON.
type FanOut struct {
	Parts           []Part         `json:"parts,omitzero" required:"false" doc:"Of a fan-out: its first 1,000, by index. Left out of lists."`
	PartsNextCursor string         `json:"parts_next_cursor,omitempty" doc:"If there are more parts, the cursor with which their list goes on."`
	PartCounts      map[string]int `json:"part_counts,omitzero" required:"false" doc:"How many parts have each status."`
	PartOf          string         `json:"part_of,omitempty" doc:"If this is a part, its execution."`
}

func presentPart(e scheduler.Execution) Part {
	return Part{
		ID: e.ID.String(), Index: e.Part.Index, Item: e.Part.Item, IdempotencyKey: e.Part.IdempotencyKey, Status: string(e.Status),
		Error: e.Error, Node: e.Node, StartedAt: Time{e.StartedAt}, FinishedAt: Time{e.FinishedAt}, Attempts: each(e.Attempts, presentAttempt),
	}
}

func (s *server) presentFanOut(ctx context.Context, e scheduler.Execution) (FanOut, error) {
	if e.Part != nil {
		return FanOut{PartOf: e.Part.ExecutionID.String()}, nil
	}
	if e.Parts == nil {
		return FanOut{}, nil
	}
	counts := map[string]int{}
	for status, count := range e.Parts.ByStatus {
		counts[string(status)] = count
	}
	parts, err := s.Scheduler.Parts(ctx, e.ID, scheduler.PartFilter{Limit: scheduler.MaxLimit})
	return FanOut{Parts: each(parts.Items, presentPart), PartsNextCursor: parts.Next, PartCounts: counts}, err
}

type partQuery struct {
	ByID
	Paging
	Status string `query:"status" doc:"Only the parts that have this status."`
}

func (s *server) partOperations() {
	serve(s, operation{"listParts", "GET /executions/{id}/parts", "List the parts of a fan-out, by index", rbac.LogList, http.StatusOK}, withID(s.listParts))
}

func (s *server) listParts(ctx context.Context, id scheduler.ID, in partQuery) (List[Part], error) {
	parts, err := s.Scheduler.Parts(ctx, id, scheduler.PartFilter{Status: scheduler.Status(in.Status), Limit: in.Limit, Cursor: in.Cursor})
	return listOf(parts, presentPart), err
}

// FanOutSetting describes the JSON that scheduler.FanOut reads and writes.
type FanOutSetting struct {
	Items      []any  `json:"items,omitempty" doc:"A part for each. An item that is not a string is stored as its JSON."`
	Shards     int    `json:"shards,omitempty" doc:"That many parts."`
	From       string `json:"from,omitempty" doc:"The id of an upstream job, whose result is a JSON array: a part for each element."`
	Everywhere bool   `json:"everywhere,omitempty" doc:"A part on each live node that has the job's handler and labels."`
	Parallel   int    `json:"parallel,omitempty" doc:"How many parts may be under way at once. No limit by default."`
}
