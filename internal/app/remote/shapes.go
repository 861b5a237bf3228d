package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"time"

	"github.com/belfry/belfry/internal/base/terminal"
)

// The statuses that commands tell apart.
const (
	Queued    = "QUEUED"
	Running   = "RUNNING"
	Retrying  = "RETRYING"
	Success   = "SUCCESS"
	Failed    = "FAILED"
	Cancelled = "CANCELLED"
	Skipped   = "SKIPPED"
	Missed    = "MISSED"
	Retry     = "RETRY" // Of an attempt.
	Lost      = "LOST"  // Of an attempt.
)

// Ended reports whether an execution, a part, a run or a backfill has an outcome.
func Ended(status string) bool {
	return status == Success || status == Failed || status == Cancelled || status == Skipped || status == Missed
}

// Whole has the fields of an answer that a command reads, and writes all of the answer as its JSON.
type Whole[T any] struct {
	Fields T
	json   json.RawMessage
}

func (w *Whole[T]) UnmarshalJSON(object []byte) error {
	*w = Whole[T]{json: append([]byte(nil), object...)}
	return json.Unmarshal(object, &w.Fields)
}

func (w Whole[T]) MarshalJSON() ([]byte, error) { return w.json, nil }

type Job struct {
	ID, Name, Group, Handler, State string
	Enabled                         bool
	Schedule                        struct{ Kind, Zone string }
	ScheduleDescription             string    `json:"schedule_description"`
	NextDueAt                       time.Time `json:"next_due_at"`
	DisabledBy                      string    `json:"disabled_by"`
	DisabledReason                  string    `json:"disabled_reason"`
	DisabledUntil                   time.Time `json:"disabled_until"`
}

// String is safe to print.
func (j Job) String() string { return terminal.Line(j.Group + "/" + j.Name) }

// Zone is that of the job's schedule, or this machine's for a schedule that has none.
func (j Job) Zone() *time.Location {
	if zone, err := time.LoadLocation(cmp.Or(j.Schedule.Zone, "Local")); err == nil {
		return zone
	}
	return time.Local
}

type Execution struct {
	ID, Status, Reason, Error, Result, Actor string

	RootID      string                        `json:"root_id"`
	JobName     string                        `json:"job_name"`
	JobGroup    string                        `json:"job_group"`
	BlockerID   string                        `json:"blocker_id"`
	StartedAt   time.Time                     `json:"started_at"`
	FinishedAt  time.Time                     `json:"finished_at"`
	WaitingFor  *struct{ Cause, Text string } `json:"waiting_for"`
	Attempts    []Attempt
	Parts       []Part
	PartsCursor string `json:"parts_next_cursor"`
}

// Job is the name of its job, and safe to print.
func (e Execution) Job() string { return Job{Group: e.JobGroup, Name: e.JobName}.String() }

// Standing goes after "it" or a name, as in "failed: no route to host". It is safe to print.
func (e Execution) Standing() string {
	words, detail := "is "+e.Status, ""
	switch e.Status {
	case Queued:
		words = "is queued"
	case Running:
		words = "is running"
	case Retrying:
		words, detail = "is to be retried", e.Error
	case Success:
		words = "succeeded"
	case Failed:
		words, detail = "failed", e.Error
	case Cancelled:
		words, detail = "was cancelled", e.Reason
	case Skipped:
		words, detail = "was skipped", e.Reason
	case Missed:
		words, detail = "was missed", e.Reason
	}
	if e.BlockerID != "" && e.Status == Skipped {
		detail += ", because of execution " + e.BlockerID
	}
	if detail != "" {
		words += ": " + detail
	}
	return terminal.Line(words)
}

type Attempt struct {
	Number        int
	Status, Error string
	LogIncomplete bool `json:"log_incomplete"`
}

type Part struct {
	ID, Item, Status string
	Index            int
	Attempts         []Attempt
}

// Run is one run of a workflow.
type Run struct {
	Status string
	Steps  []Step
}

type Step struct {
	Status, Reason string
	JobName        string `json:"job_name"`
	JobGroup       string `json:"job_group"`
	ExecutionID    string `json:"execution_id"`
}

// Page is one page of a list.
type Page[T any] struct {
	Items []T
	Next  string `json:"next_cursor"`
	Tail  string `json:"tail_cursor"` // Of a log.
}

// LargestPage is the API's highest limit.
const LargestPage = "1000"

// List reads a list to its end.
func List[T any](ctx context.Context, c *Client, path string, filter url.Values) ([]T, error) {
	query := url.Values{"limit": {LargestPage}}
	maps.Copy(query, filter)
	items := []T{}
	for {
		var page Page[T]
		if err := c.Get(ctx, path, query, &page); err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		query.Set("cursor", page.Next)
	}
}
