package scheduler_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

func jitterOf(longest time.Duration) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Jitter = longest }
}

func TestJitterSpreadsJobsAndDueTimesEvenly(t *testing.T) {
	const longest, draws = 60_000, 10_000
	due := utc("2030-01-01 00:00:00").UnixMilli()
	for name, amount := range map[string]func(i int64) int64{
		"jobs":      func(i int64) int64 { return store.JitterAt(store.ID(1<<50+i), due, longest) },
		"due times": func(i int64) int64 { return store.JitterAt(1<<50, due+i*longest, longest) },
	} {
		var tenths [10]int
		for i := range int64(draws) {
			tenths[amount(i)*10/longest]++
		}
		for _, count := range tenths {
			if count < draws/10*85/100 || count > draws/10*115/100 {
				t.Errorf("over %s, the tenths of the jitter got %v", name, tenths)
			}
		}
	}
}

func TestJitterPutsOffTheStartAndLeavesTheDueTime(t *testing.T) {
	w := newWarp(t, "2030-01-01 01:59:00")
	var called calls
	n := w.start(called.handler("notes"))
	due := utc("2030-01-01 02:00:00")
	// The amount depends on the job's id, so the test takes a job whose start is well into the hour.
	var j scheduler.Job
	var startAt time.Time
	for tries := 0; startAt.Before(due.Add(2*time.Minute)) || startAt.After(due.Add(50*time.Minute)); tries++ {
		j = n.create(define("job "+time.Duration(tries).String(), "notes", cron("0,1 2 * * *", "UTC"), jitterOf(time.Hour)))
		startAt = due.Add(time.Duration(store.JitterAt(j.ID, due.UnixMilli(), time.Hour.Milliseconds())) * time.Millisecond)
	}
	_, err := n.EnableJob(n.ctx, j.ID)
	n.ok(err)

	w.past(due)
	waiting := n.awaitCount(j.ID, scheduler.Queued, 1)[0]
	w.past(due.Add(time.Minute))
	same(w.cluster, "why the next due time did not run", n.awaitCount(j.ID, scheduler.Skipped, 1)[0].Reason, scheduler.ReasonOverlap)
	same(w.cluster, "calls before the start", len(called.all()), 0)
	w.to(startAt)
	same(w.cluster, "start", n.reaches(waiting.ID, scheduler.Success).StartedAt, startAt)
	same(w.cluster, "the handler's due time", called.all()[0].ScheduledAt.UTC(), due)
	why, err := n.Explain(n.ctx, j.ID, due)
	n.ok(err)
	same(w.cluster, "the jitter that explains the start", why.Jitter, startAt.Sub(due))
}
