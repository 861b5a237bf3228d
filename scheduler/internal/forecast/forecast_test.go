package forecast_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/forecast"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

const (
	minute = int64(60_000)
	hour   = 60 * minute
)

var (
	midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()
	day      = forecast.Span{From: midnight, To: midnight + 24*hour}
)

func parse(t *testing.T, spec schedule.Spec) *schedule.Schedule {
	t.Helper()
	parsed, err := schedule.Parse(spec)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func cron(t *testing.T, expression string) *schedule.Schedule {
	return parse(t, schedule.Spec{Kind: schedule.Cron, Cron: expression})
}

func TestOneJob(t *testing.T) {
	hourly, everySecond := cron(t, "0 * * * *"), cron(t, "* * * * * *")
	delay := parse(t, schedule.Spec{Kind: schedule.Delay, Every: 2 * time.Hour})
	morning := []forecast.Span{{From: midnight, To: midnight + 6*hour}}
	for name, c := range map[string]struct {
		job  forecast.Job
		want string // Due times, frozen ones, overlaps, stretches, and the peak.
	}{
		"short":                   {forecast.Job{Schedule: hourly, Duration: minute, Overlap: definition.Forbid}, "24 0 0 24 1"},
		"ends as the next is due": {forecast.Job{Schedule: hourly, Duration: hour, Overlap: definition.Allow}, "24 0 0 1 1"},
		"long, forbid":            {forecast.Job{Schedule: hourly, Duration: 90 * minute, Overlap: definition.Forbid}, "24 0 12 12 1"},
		"long, allow":             {forecast.Job{Schedule: hourly, Duration: 150 * minute, Overlap: definition.Allow}, "24 0 23 1 3"},
		"long, queue":             {forecast.Job{Schedule: hourly, Duration: 90 * minute, Overlap: definition.Queue}, "24 0 23 1 1"},
		"long, replace":           {forecast.Job{Schedule: hourly, Duration: 90 * minute, Overlap: definition.Replace}, "24 0 23 1 1"},
		"frozen":                  {forecast.Job{Schedule: hourly, Overlap: definition.Forbid, Frozen: morning}, "24 6 0 18 1"},
		"fixed delay":             {forecast.Job{Schedule: delay, NextDueAt: midnight + hour, Duration: hour, RootDuration: hour}, "8 0 0 8 1"},
		"too frequent to lay out": {forecast.Job{Schedule: everySecond, Duration: 2000, Overlap: definition.Forbid, Frozen: morning}, "86400 21600 32400 1 1"},
		"frequent, side by side":  {forecast.Job{Schedule: everySecond, Duration: 10_000, Overlap: definition.Allow}, "86400 0 77760 1 10"},
	} {
		made := forecast.Make([]forecast.Job{c.job}, day, 5*minute)
		row := made.Rows[0]
		if got := fmt.Sprint(row.DueTimes, row.Frozen, row.Overlaps, len(row.Running), slices.Max(made.Peaks)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestJitterFlattensAPileUp(t *testing.T) {
	jobs := make([]forecast.Job, 20)
	for i := range jobs {
		jobs[i] = forecast.Job{ID: store.ID(i + 1), Schedule: cron(t, "0 2 * * *"), Duration: 10_000, Overlap: definition.Forbid}
	}
	at := midnight + 2*hour
	want := []forecast.PileUp{{Span: forecast.Span{From: at, To: at + 5*minute}, Peak: 20, PeakAt: at}}
	if got := forecast.Make(jobs, day, 5*minute).PileUps(); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for i := range jobs {
		jobs[i].Jitter = 2 * hour
	}
	if got := forecast.Make(jobs, day, 5*minute).PileUps(); len(got) > 0 {
		t.Errorf("with jitter, got %v", got)
	}
}
