package scheduler_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func fireOnce(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce }

// Time stands at each due time exactly, so only the timer can have fired it: nothing is overdue.
func TestClockChangesNeitherSkipNorRepeatARun(t *testing.T) {
	for name, test := range map[string]struct {
		start, expression string
		due               []string
	}{
		"a gap":                 {"2026-03-07 00:00:00", "30 2 * * *", []string{"2026-03-07 07:30:00", "2026-03-08 07:00:00", "2026-03-09 06:30:00"}},
		"a repeated hour":       {"2026-10-31 00:00:00", "30 1 * * *", []string{"2026-10-31 05:30:00", "2026-11-01 05:30:00", "2026-11-02 06:30:00"}},
		"hourly through a gap":  {"2026-03-08 06:00:00", "30 * * * *", []string{"2026-03-08 06:30:00", "2026-03-08 07:30:00", "2026-03-08 08:30:00"}},
		"hourly through repeat": {"2026-11-01 05:00:00", "30 * * * *", []string{"2026-11-01 05:30:00", "2026-11-01 06:30:00", "2026-11-01 07:30:00"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWarp(t, test.start)
			j := w.idle(scheduler.Config{Clock: w}, noop).enabled(define("job", "noop", cron(test.expression, "America/New_York")))
			n := w.start(noop)
			for i, due := range test.due {
				w.ok(w.BlockUntilContext(t.Context(), 3)) // The timers of this job, of pruning and of the lease.
				w.to(utc(due))
				same(w.cluster, "due time", n.awaitCount(j.ID, scheduler.Success, i+1)[i].ScheduledAt, utc(due))
			}
			same(w.cluster, "rows", len(n.history(j.ID)), len(test.due))
		})
	}
}

func TestDowntimeIsOneRowAndEachOutageIsCaughtUpOnce(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	c, n := w.cluster, w.start(noop)
	skips := n.enabled(define("skips", "noop", cron("* * * * *", "")))
	catches := n.enabled(define("catches up", "noop", cron("* * * * *", ""), fireOnce))
	for outage := 1; outage <= 2; outage++ {
		n.stop()
		w.to(w.Now().Add(7 * 24 * time.Hour))
		n = w.start(noop)
		missed := n.awaitCount(skips.ID, scheduler.Missed, 1)[0]
		c.eventually("the week is recorded", func() bool { return n.history(skips.ID)[0].Count == int64(outage*7*24*60) })
		same(c, "reason", missed.Reason, scheduler.ReasonNoNodeUp)

		caught := n.awaitCount(catches.ID, scheduler.Success, outage)[outage-1]
		same(c, "trigger", caught.Trigger, job.TriggerCatchUp)
		same(c, "due time", caught.ScheduledAt, w.Now().Truncate(time.Minute))
	}
	same(c, "rows under skip", len(n.history(skips.ID)), 1)
	same(c, "rows under fire_once", len(n.history(catches.ID)), 4)
	same(c, "state", n.job(skips.ID).State, scheduler.StateMissed)
	n.accounted(skips)
	n.accounted(catches)
}

func TestCatchUpWaitsForTheLock(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	c, n := w.cluster, w.start(blocks)
	j := n.enabled(define("job", "blocks", cron("0 * * * *", ""), fireOnce))
	holder := n.reaches(n.runNow(j.ID).ID, scheduler.Running)
	w.to(utc("2030-01-01 14:30:00"))
	n.awaitCount(j.ID, scheduler.Missed, 1)
	same(c, "running", len(n.with(j.ID, scheduler.Running)), 1)
	_, err := n.Cancel(c.ctx, holder.ID)
	c.ok(err)
	n.outcome(holder.ID)
	same(c, "due time", n.awaitCount(j.ID, scheduler.Running, 1)[0].ScheduledAt, utc("2030-01-01 14:00:00"))
}

func TestOverdueDelayAndOnceRunAtOnce(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	n := w.start(noop)
	delay := n.enabled(define("delay", "noop", schedule.Spec{Kind: schedule.Delay, Every: time.Hour}))
	once := n.enabled(define("once", "noop", schedule.Spec{Kind: schedule.Once, At: w.Now().Add(time.Hour)}))
	n.stop()
	w.to(utc("2030-01-05 12:00:00"))
	n = w.start(noop)
	for _, j := range []scheduler.Job{delay, once} {
		same(w.cluster, "due time", n.awaitCount(j.ID, scheduler.Success, 1)[0].ScheduledAt, utc("2030-01-01 13:00:00"))
		same(w.cluster, "rows", len(n.history(j.ID)), 1)
	}
}

func TestDisabledTimeAndEarlierSchedulesAreNeverCaughtUp(t *testing.T) {
	w := newWarp(t, "2030-01-01 15:00:00")
	c, n := w.cluster, w.start(noop)
	j := n.enabled(define("job", "noop", cron("0 1 * * *", ""), fireOnce))
	j.Schedule = cron("0 2 * * *", "")
	j, err := n.UpdateJob(c.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	same(c, "next due time", j.NextDueAt, utc("2030-01-02 02:00:00"))

	n.disable(j.ID)
	w.to(utc("2030-04-11 15:00:00"))
	j, err = n.EnableJob(c.ctx, j.ID)
	c.ok(err)
	w.past(utc("2030-04-12 02:00:00"))
	n.awaitCount(j.ID, scheduler.Success, 1)
	same(c, "rows", len(n.history(j.ID)), 1)
}

func TestDisablingGivesPassedDueTimesTheirOutcome(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	c, n := w.cluster, w.idle(scheduler.Config{Clock: w}, noop)
	j := n.enabled(define("job", "noop", cron("* * * * *", ""), fireOnce))
	w.to(utc("2030-01-01 12:10:01"))
	n.disable(j.ID)
	history := n.history(j.ID)
	same(c, "rows", len(history), 1)
	same(c, "due times missed", history[0].Count, 10)
}

func TestMissingHandlerIsShownAndRecorded(t *testing.T) {
	c := newCluster(t)
	j := c.idle(defaults, noop).create(define("job", "noop", everySecond))
	n := c.start(scheduler.Config{MisfireWindow: time.Second})
	j, err := n.EnableJob(c.ctx, j.ID)
	c.ok(err)
	same(c, "state", j.State, scheduler.StateHandlerMissing)
	same(c, "reason", n.awaitCount(j.ID, scheduler.Missed, 1)[0].Reason, scheduler.ReasonHandlerMissing)
	_, err = n.RunNow(c.ctx, j.ID, nil)
	c.refused(err, problem.Conflict, "no live node has")
	overview, err := n.Overview(c.ctx)
	c.ok(err)
	same(c, "jobs with no handler", overview.HandlerMissing.Total, 1)

	c.start(scheduler.Config{Node: "has it"}, noop)
	n.awaitCount(j.ID, scheduler.Success, 1)
	n.accounted(j)
	other := n.create(define("made where the handler is not", "noop", manual))
	same(c, "node", n.outcome(n.runNow(other.ID).ID).Node, "has it")
}

func TestPauseEndsByItselfInTimeForTheNextDueTime(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	c, n := w.cluster, w.start(noop)
	j := n.enabled(define("job", "noop", cron("0 9 * * *", "")))
	_, err := n.DisableJob(c.ctx, j.ID, scheduler.Pause{Reason: "migration", Until: utc("2030-01-04 09:00:00")})
	c.ok(err)
	w.past(utc("2030-01-04 09:00:00"))
	same(c, "due time", n.awaitCount(j.ID, scheduler.Success, 1)[0].ScheduledAt, utc("2030-01-04 09:00:00"))
	same(c, "rows", len(n.history(j.ID)), 1)
}

func TestExplain(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	c, n := w.cluster, w.start(blocks)
	j := n.create(define("job", "blocks", cron("0 * * * *", "")))
	step := func(to string, status scheduler.Status, count int) scheduler.Execution {
		w.past(utc(to))
		return n.awaitCount(j.ID, status, count)[count-1]
	}
	cancel := func(e scheduler.Execution) {
		_, err := n.Cancel(c.ctx, e.ID)
		c.ok(err)
		n.outcome(e.ID)
	}
	w.to(utc("2030-01-01 01:30:00"))
	_, err := n.EnableJob(c.ctx, j.ID)
	c.ok(err)
	deleted := step("2030-01-01 02:00:00", scheduler.Running, 1)
	cancel(deleted)
	c.ok(n.DeleteExecution(c.ctx, deleted.ID))
	ran := n.called(step("2030-01-01 03:00:00", scheduler.Running, 1))
	step("2030-01-01 04:00:00", scheduler.Skipped, 1)
	cancel(ran)
	step("2030-01-01 07:30:00", scheduler.Missed, 1)
	_, err = n.DisableJob(c.ctx, j.ID, scheduler.Pause{Reason: "too noisy"})
	c.ok(err)
	w.to(utc("2030-01-01 08:30:00"))
	_, err = n.EnableJob(c.ctx, j.ID)
	c.ok(err)

	found := map[string]scheduler.Explanation{}
	for at, want := range map[string]scheduler.Verdict{
		"00:00": scheduler.NotCreated, "01:00": scheduler.WasDisabled, "02:00": scheduler.Expired, "03:00": scheduler.Ran,
		"04:00": scheduler.WasSkipped, "06:00": scheduler.WasMissed, "06:20": scheduler.NotDue, "08:00": scheduler.WasDisabled,
		"09:00": scheduler.Pending,
	} {
		found[at], err = n.Explain(c.ctx, j.ID, utc("2030-01-01 "+at+":00"))
		c.ok(err)
		same(c, "verdict at "+at, found[at].Verdict, want)
	}
	same(c, "blocker", found["04:00"].Execution.BlockerID, ran.ID)
	same(c, "who and why", found["08:00"].Actor+": "+found["08:00"].Reason, "ada: too noisy")
	same(c, "nearest due time", found["06:20"].Next, utc("2030-01-01 07:00:00"))

	again, err := n.RunDueTime(c.ctx, j.ID, found["06:00"].DueAt, nil)
	c.ok(err)
	same(c, "due time of the manual run", again.ScheduledAt, utc("2030-01-01 06:00:00"))
	_, err = n.RunDueTime(c.ctx, j.ID, utc("2030-01-01 06:20:00"), nil)
	c.refused(err, problem.Invalid, "not a due time that was missed")
}

func TestOfManyWhoRunAMissedTimeAtOnceOneGetsThrough(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:00")
	c, n := w.cluster, w.start(noop)
	j := n.enabled(define("job", "noop", cron("0 * * * *", "")))
	w.past(utc("2030-01-01 01:30:00"))
	due := n.awaitCount(j.ID, scheduler.Missed, 1)[0].ScheduledAt

	const clicks = 8
	answers := make(chan error, clicks)
	for range clicks {
		go func() {
			_, err := n.RunDueTime(c.ctx, j.ID, due, new(scheduler.ID(0)))
			answers <- err
		}()
	}
	accepted := 0
	for range clicks {
		if err := <-answers; err != nil {
			c.refused(err, problem.Conflict, "ada has run it for that time meanwhile")
		} else {
			accepted++
		}
	}
	same(c, "runs accepted", accepted, 1)
	same(c, "rows, with the missed one", len(n.history(j.ID)), 2)
}

func TestALongWriteToTheEmbeddedDatabaseMakesARunLateAndNotMissed(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:30")
	j := w.idle(scheduler.Config{Clock: w}, noop).enabled(define("job", "noop", cron("1 12 * * *", "")))
	n := w.cluster.start(scheduler.Config{Clock: w, Lease: time.Second}, noop)
	w.ok(w.stores.Transact(w.ctx, func(*gorm.DB) error {
		time.Sleep(2 * time.Second) // Longer than a heartbeat to a database server may take.
		w.past(j.NextDueAt)
		w.eventually("the due time is claimed", func() bool {
			return w.stores.Redis.HExists(w.ctx, w.stores.Key("claims"), j.ID.String()).Val()
		})
		w.to(w.Now().Add(20 * time.Second))
		return nil
	}))
	same(w.cluster, "due time", n.awaitCount(j.ID, scheduler.Success, 1)[0].ScheduledAt, j.NextDueAt)
}
