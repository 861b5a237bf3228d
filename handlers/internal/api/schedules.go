package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// PreviewRequest asks what a schedule means.
type PreviewRequest struct {
	Schedule Schedule `json:"schedule"`
	After    Time     `json:"after" required:"false" doc:"Now by default. A rate or delay is taken to be enabled then."`
	Count    int      `json:"count,omitempty" default:"5" minimum:"1" maximum:"1000"`
}

// Preview is how Belfry reads a schedule.
type Preview struct {
	Description string   `json:"description"`
	Next        []Time   `json:"next" nullable:"false" doc:"May be empty."`
	Notes       []string `json:"notes" nullable:"false" doc:"Surprises, such as a coming clock change that moves a run."`
	Schedule    Schedule `json:"schedule" doc:"As it would be stored."`
}

func (s *server) scheduleOperations() {
	serve(s, operation{"previewSchedule", "POST /schedules/preview", "Put a schedule in words, with its next times", rbac.JobList, http.StatusOK}, s.preview)
}

func (s *server) preview(ctx context.Context, in struct{ Body PreviewRequest }) (Preview, error) {
	parsed, err := in.Body.Schedule.parse(ctx, s.Scheduler)
	if problem.Is(err, problem.Invalid) {
		var wrong problem.Fields
		wrong.Nest("schedule", err)
		return Preview{}, wrong.Err()
	}
	if err != nil {
		return Preview{}, err
	}
	after := cmp.Or(in.Body.After.Time, s.Scheduler.Now())
	parsed = parsed.StartedAt(after)
	return Preview{
		Description: parsed.Describe(schedule.English),
		Next:        each(parsed.Upcoming(after, in.Body.Count), func(t time.Time) Time { return Time{t} }),
		Notes:       each(parsed.Notes(after), phrase.Phrase.String),
		Schedule:    presentSchedule(parsed.Spec()),
	}, nil
}

func (s Schedule) parse(ctx context.Context, calendars *scheduler.Scheduler) (*schedule.Schedule, error) {
	var spec schedule.Spec
	if err := recode(s, &spec); err != nil {
		return nil, err
	}
	return calendars.ParseSchedule(ctx, spec)
}
