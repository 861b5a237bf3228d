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
	endingDelay := parse(t, schedule.Spec{Kind: schedule.Delay, Every: 2 * time.Hour, EndAt: time.UnixMilli(midnight + 4*hour)})
	endingQuickDelay := parse(t, schedule.Spec{Kind: schedule.Delay, Every: time.Second, EndAt: time.UnixMilli(midnight + 4*hour)})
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
		"fixed delay that ends":   {forecast.Job{Schedule: endingDelay, NextDueAt: midnight}, "3 0 0 3 1"},
		"quick delay that ends":   {forecast.Job{Schedule: endingQuickDelay, NextDueAt: midnight}, "14401 0 0 1 1"},
		"frozen delay":            {forecast.Job{Schedule: delay, NextDueAt: midnight, Frozen: morning}, "9 1 0 9 1"},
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

func TestAFrozenOnceJobRunsWhenTheFreezesEnd(t *testing.T) {
	once := parse(t, schedule.Spec{Kind: schedule.Once, At: time.UnixMilli(midnight + hour)})
	freezes := []forecast.Span{{From: midnight + 2*hour, To: midnight + 5*hour}, {From: midnight, To: midnight + 3*hour}}
	row := forecast.Make([]forecast.Job{{Schedule: once, Duration: minute, Frozen: freezes}}, day, 5*minute).Rows[0]
	if want := []forecast.Span{{From: midnight + 5*hour, To: midnight + 5*hour + minute}}; !slices.Equal(row.Running, want) {
		t.Errorf("got %v, want %v", row.Running, want)
	}
}

func TestADueTimeIsSkippedBehindARunThatJitterPutOff(t *testing.T) {
	j := forecast.Job{ID: 1, Schedule: cron(t, "0 * * * *"), Duration: 30 * minute, Jitter: hour, Overlap: definition.Forbid}
	var skipped, freeAt int64
	for due := day.From; due < day.To; due += hour {
		if due < freeAt {
			skipped++
		} else {
			freeAt = due + store.JitterAt(j.ID, due, j.Jitter) + j.Duration
		}
	}
	if got := forecast.Make([]forecast.Job{j}, day, 5*minute).Rows[0].Overlaps; got != skipped || skipped == 0 {
		t.Errorf("got %d overlaps, want %d", got, skipped)
	}
}

func TestPileUpsThatComeOften(t *testing.T) {
	week := forecast.Span{From: midnight, To: midnight + 7*24*hour}
	for name, c := range map[string]struct {
		jobs            int
		cron            string
		duration, slice int64
		period          forecast.Span
		want            string // The pile-ups, and the peak.
	}{
		"hourly, in a day":         {5, "0 * * * *", 1000, 5 * minute, day, "24 5"},
		"hourly, in a week":        {5, "0 * * * *", 1000, 30 * minute, week, "168 5"},
		"a few each minute":        {5, "* * * * *", 1000, 5 * minute, day, "0 5"},
		"a crowd each minute":      {50, "* * * * *", 1000, 5 * minute, day, "1 50"},
		"a crowd that never rests": {50, "* * * * *", 50_000, 5 * minute, day, "0 50"},
		"as many as are taken in":  {5000, "*/5 * * * *", 1000, 5 * minute, day, "1 5000"},
	} {
		jobs := slices.Repeat([]forecast.Job{{Schedule: cron(t, c.cron), Duration: c.duration}}, c.jobs)
		made := forecast.Make(jobs, c.period, c.slice)
		if got := fmt.Sprint(len(made.PileUps()), slices.Max(made.Peaks)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
