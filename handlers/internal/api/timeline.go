package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func (s *server) timelineOperations() {
	serve(s, operation{"getTimeline", "GET /timeline", "Forecast the coming day or week", rbac.JobList, http.StatusOK}, s.getTimeline)
}

// Stretch is from one time until just before another.
type Stretch struct {
	From  Time `json:"from"`
	Until Time `json:"until"`
}

// Timeline is what the schedules will ask for, if each job takes as long as it usually does.
type Timeline struct {
	Stretch
	SliceSeconds int           `json:"slice_seconds"`
	Peaks        []int         `json:"peaks" doc:"For each slice, the most runs at once."`
	PileUps      []PileUp      `json:"pile_ups"`
	LeftOut      int           `json:"left_out" doc:"How many jobs matched beyond the 5,000 that a timeline takes in."`
	Items        []TimelineRow `json:"items" doc:"Jobs that overlap themselves come first."`
	NextCursor   string        `json:"next_cursor"`
}

// PileUp is a stretch with at least three runs at once, and more than twice as many as usual.
type PileUp struct {
	Stretch
	Peak int `json:"peak"`
}

// TimelineRow is one job of a timeline.
type TimelineRow struct {
	JobID          string    `json:"job_id"`
	JobName        string    `json:"job_name"`
	JobGroup       string    `json:"job_group"`
	DurationMS     int64     `json:"duration_ms" doc:"How long it usually takes, or 0 if it has no recent success."`
	DueTimes       int64     `json:"due_times"`
	FrozenDueTimes int64     `json:"frozen_due_times"`
	Overlaps       int64     `json:"overlaps" doc:"How many due times come while it still runs."`
	Running        []Stretch `json:"running" doc:"Runs that are less than a slice apart are joined."`
	Frozen         []Stretch `json:"frozen"`
	DaysOff        []Stretch `json:"days_off"`
}

type timelineQuery struct {
	Paging
	Span   string `query:"span" doc:"day (the default) or week."`
	Search string `query:"search"`
	Group  string `query:"group"`
}

func (s *server) getTimeline(ctx context.Context, in timelineQuery) (Timeline, error) {
	found, err := s.Scheduler.Timeline(ctx, scheduler.TimelineFilter{
		Horizon: scheduler.Horizon(in.Span), Search: in.Search, Group: in.Group, Limit: in.Limit, Cursor: in.Cursor,
	})
	return Timeline{
		Stretch: presentStretch(found.Stretch), SliceSeconds: int(found.Slice.Seconds()), Peaks: found.Peaks, LeftOut: found.LeftOut,
		PileUps: each(found.PileUps, func(p scheduler.PileUp) PileUp { return PileUp{presentStretch(p.Stretch), p.Peak} }),
		Items:   each(found.Rows.Items, presentTimelineRow), NextCursor: found.Rows.Next,
	}, err
}

func presentStretch(s scheduler.Stretch) Stretch { return Stretch{Time{s.From}, Time{s.Until}} }

func presentTimelineRow(row scheduler.TimelineRow) TimelineRow {
	return TimelineRow{
		JobID: row.JobID.String(), JobName: row.Name, JobGroup: row.Group, DurationMS: row.Duration.Milliseconds(),
		DueTimes: row.DueTimes, FrozenDueTimes: row.FrozenDueTimes, Overlaps: row.Overlaps,
		Running: each(row.Running, presentStretch), Frozen: each(row.Frozen, presentStretch), DaysOff: each(row.DaysOff, presentStretch),
	}
}
