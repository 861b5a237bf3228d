package scheduler_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestByDefaultAMissedDueTimeRunsIfItIsUnderAnHourLate(t *testing.T) {
	for back, want := range map[string]scheduler.Status{"03:00:07": scheduler.Success, "03:59:00": scheduler.Success, "04:00:01": scheduler.Missed} {
		t.Run(back, func(t *testing.T) {
			w := newWarp(t, "2030-01-01 02:59:56")
			j := w.idle(scheduler.Config{Clock: w}, noop).enabled(define("nightly", "noop", cron("0 3 * * *", ""), namesNoMisfire))
			w.to(utc("2030-01-01 " + back))
			n := w.start(noop)
			same(w.cluster, "due time", n.awaitCount(j.ID, want, 1)[0].ScheduledAt, utc("2030-01-01 03:00:00"))
			same(w.cluster, "rows", len(n.history(j.ID)), 1)
		})
	}
}

func TestACatchUpThatNoNodeCanRunIsMissedAtItsLimit(t *testing.T) {
	w := newWarp(t, "2030-01-01 02:59:00")
	j := w.idle(scheduler.Config{Clock: w}, noop).enabled(define("nightly", "noop", cron("0 3 * * *", ""), namesNoMisfire))
	n := w.start()
	w.to(utc("2030-01-01 03:30:00"))
	n.eventually("the due time is kept for a catch-up", func() bool { return n.job(j.ID).NextDueAt.After(w.Now()) })
	same(w.cluster, "rows", len(n.history(j.ID)), 0)
	w.to(utc("2030-01-01 04:00:01"))
	n.awaitCount(j.ID, scheduler.Missed, 1)
}

func TestADueTimeThatRunsAgainAfterARestoreHasTheSameID(t *testing.T) {
	w := newWarp(t, "2030-01-01 02:50:00")
	seen := &calls{}
	n := w.start(seen.handler("seen"))
	jobs := []scheduler.Job{n.enabled(define("a", "seen", cron("0 3 * * *", ""), namesNoMisfire)), n.enabled(define("b", "seen", cron("0 3 * * *", ""), namesNoMisfire))}
	tables := []string{"belfry_marks", "belfry_executions"}
	for _, table := range tables {
		n.sql("CREATE TABLE backup_" + table + " AS SELECT * FROM " + table)
	}
	w.past(utc("2030-01-01 03:00:00"))
	first := map[scheduler.ID]scheduler.ID{}
	for _, j := range jobs {
		first[j.ID] = n.awaitCount(j.ID, scheduler.Success, 1)[0].ID
	}
	n.stop()
	for _, table := range tables {
		n.sql("DELETE FROM " + table)
		n.sql("INSERT INTO " + table + " SELECT * FROM backup_" + table)
	}
	w.stores.EmbeddedRedis.FlushAll()
	w.to(utc("2030-01-01 03:10:00"))
	n = w.start(seen.handler("seen"))
	for _, j := range jobs {
		again := n.awaitCount(j.ID, scheduler.Success, 1)[0]
		same(w.cluster, "trigger", again.Trigger, job.TriggerCatchUp)
		same(w.cluster, "id", again.ID, first[j.ID])
	}
	same(w.cluster, "calls", len(seen.all()), 4)
}

func TestAJobThatIsSettledAheadOfTheClockCanBeBroughtBack(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	c, n := w.cluster, w.start(noop)
	j := n.enabled(define("hourly", "noop", cron("0 * * * *", "")))
	_, err := n.RewindJob(c.ctx, j.ID)
	c.refused(err, problem.Conflict, "none of this job's due times")
	w.past(utc("2030-01-02 12:00:00"))
	early := n.awaitCount(j.ID, scheduler.Success, 1)[0]
	n.stop()

	w.to(utc("2030-01-01 14:30:00"))
	n = w.start(noop)
	same(c, "settled until", n.job(j.ID).SettledAheadUntil, early.ScheduledAt)
	overview, err := n.Overview(c.ctx)
	c.ok(err)
	count, err := n.RewindJobs(c.ctx)
	c.ok(err)
	same(c, "jobs brought back", int64(count), overview.SettledAhead.Total)
	same(c, "next due time", n.job(j.ID).NextDueAt, utc("2030-01-01 15:00:00"))
	same(c, "due times that stay missed", n.with(j.ID, scheduler.Missed)[0].Count, 2)
	same(c, "the early run", n.outcome(early.ID).Trigger, job.TriggerManual)

	// The due time that ran early has its id taken, and runs under another. The clock stands still, so it must not stop
	// within a second of where it stopped before: the claim that the first node made then would look fresh for ever.
	w.to(early.ScheduledAt.Add(4500 * time.Millisecond))
	same(c, "due time", n.awaitCount(j.ID, scheduler.Success, 2)[1].ScheduledAt, early.ScheduledAt)
	n.accounted(j)
}

func namesNoMisfire(d *scheduler.Definition) { d.Misfire = "" }

func TestACatchUpDoesNotDisplaceTheDueTimeThatFollowsIt(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	j := w.idle(scheduler.Config{Clock: w}, blocks).enabled(define("job", "blocks", cron("*/10 * * * *", ""), namesNoMisfire))
	w.to(utc("2030-01-01 12:20:01"))
	n := w.start(blocks)
	caughtUp := n.called(n.awaitCount(j.ID, scheduler.Running, 1)[0])
	same(w.cluster, "due time", caughtUp.ScheduledAt, utc("2030-01-01 12:10:00"))
	w.to(utc("2030-01-01 12:25:00"))
	_, err := n.Cancel(n.ctx, caughtUp.ID)
	n.ok(err)
	n.outcome(caughtUp.ID)
	same(w.cluster, "next due time", n.awaitCount(j.ID, scheduler.Running, 1)[0].ScheduledAt, utc("2030-01-01 12:20:00"))
}
