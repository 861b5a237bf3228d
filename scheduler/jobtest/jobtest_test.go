package jobtest_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

type counted struct {
	N int64 `json:"n" max:"9"`
}

var count = job.NewHandler("count", "Counts", func(ctx context.Context, p counted) error {
	run := job.From(ctx)
	run.Log.Debug("counting", "n", p.N)
	run.Progress(p.N, 9)
	run.SetResult(fmt.Sprintln(run.ExecutionID, run.Attempt, run.Trigger, run.ScheduledAt.Unix()))
	return nil
})

func TestRunRecordsTheAttempt(t *testing.T) {
	got := jobtest.Run(t, count, counted{3},
		jobtest.ExecutionID("e"), jobtest.Attempt(2), jobtest.Trigger(job.TriggerCatchUp), jobtest.ScheduledAt(time.Unix(60, 0)))
	want := jobtest.Result{Text: "e 2 catch_up 60\n", Done: 3, Total: 9, Log: []string{"level=DEBUG msg=counting n=3"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestRunValidatesParams(t *testing.T) {
	if got := jobtest.Run(t, count, counted{10}); !got.Permanent || len(got.Log) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestRunEndsTheContextWithACause(t *testing.T) {
	wait := jobtest.Middleware(func(ctx context.Context, _ func(context.Context) error) error {
		<-ctx.Done()
		return context.Cause(ctx)
	})
	stopped, stop := context.WithCancelCause(t.Context())
	stop(job.ErrShutdown)
	for want, option := range map[error]jobtest.Option{
		job.ErrTimeout:  jobtest.Timeout(time.Millisecond),
		job.ErrShutdown: jobtest.Context(stopped),
	} {
		if got := jobtest.Run(t, count, counted{}, wait, option); !errors.Is(got.Err, want) {
			t.Errorf("got %v, want %v", got.Err, want)
		}
	}
}

func TestRunJobTakesTheJobsOwnParamsAndZone(t *testing.T) {
	today := job.NewHandler("today", "Names the day", func(ctx context.Context, p counted) error {
		run := job.From(ctx)
		_, limited := ctx.Deadline()
		run.SetResult(fmt.Sprintln(run.JobName, p.N, run.ScheduledAt.Format(time.DateOnly), limited))
		return nil
	})
	nightly := today.SystemJob("nightly", job.Cron("0 2 * * *", "Asia/Shanghai"), counted{4}, job.Timeout(time.Hour))
	got := jobtest.RunJob(t, today, nightly, jobtest.ScheduledAt(time.Date(2030, 12, 31, 18, 0, 0, 0, time.UTC)))
	if got.Text != "nightly 4 2031-01-01 true\n" {
		t.Errorf("got %+v", got)
	}
}

func TestRunTellsASkipFromAnError(t *testing.T) {
	idle := job.NewHandler("idle", "Skips", func(context.Context, counted) error { return job.Skip("no file") })
	if got, want := jobtest.Run(t, idle, counted{}), (jobtest.Result{Skipped: true, SkipReason: "no file"}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
