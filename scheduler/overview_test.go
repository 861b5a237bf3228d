package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/scheduler"
)

// charted gives the counts of a status in the last hours, oldest first.
func (n node) charted(status scheduler.Status, hours int) string {
	n.Helper()
	overview, err := n.Overview(n.ctx)
	n.ok(err)
	var counts []int64
	for _, hour := range overview.Hours[len(overview.Hours)-hours:] {
		counts = append(counts, hour.Outcomes[status])
	}
	return fmt.Sprint(counts)
}

func TestMissedTimesAreChartedInTheirOwnHoursUntilTheyAreCleared(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:30")
	n := w.idle(scheduler.Config{Clock: w}, noop)
	often := n.enabled(define("often", "noop", cron("*/10 * * * *", "")))
	uneven := n.enabled(define("uneven", "noop", cron("0,1,2 1,3 * * *", "")))
	w.to(utc("2030-01-04 03:25:00"))
	n.disable(often.ID)
	n.disable(uneven.ID)
	same(w.cluster, "missed", n.charted(scheduler.Missed, 4), "[6 9 6 6]")
	period := scheduler.ExecutionFilter{From: utc("2030-01-04 01:00:30"), To: utc("2030-01-04 02:15:00")}
	_, err := n.ClearExecutions(w.ctx, period)
	w.ok(err)
	same(w.cluster, "missed after clearing a period", n.charted(scheduler.Missed, 4), "[6 2 4 6]")
	_, err = n.ClearExecutions(w.ctx, scheduler.ExecutionFilter{JobID: often.ID})
	w.ok(err)
	same(w.cluster, "missed after a clearing", n.charted(scheduler.Missed, 4), "[0 1 0 3]")
}

func TestAFailureThatIsDeletedIsNoLongerCountedOrLinkedTo(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:30:30")
	n := w.start(handler("fails", failsUntil(9)))
	j := n.enabled(define("job", "fails", manual))
	first := n.outcome(n.runNow(j.ID).ID)
	n.outcome(n.runNow(j.ID).ID)
	same(w.cluster, "the trouble", n.job(j.ID).TroubleID, first.ID)
	w.ok(n.DeleteExecution(w.ctx, first.ID))
	same(w.cluster, "failures", n.charted(scheduler.Failed, 1), "[1]")
	same(w.cluster, "the job", fmt.Sprint(n.job(j.ID).State, " ", n.job(j.ID).TroubleID), "failing 0")
}

func TestAJobIsStuckWhileItsDueTimesAreSkippedBehindOneRun(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, blocks)
	j := n.enabled(define("job", "blocks", everySecond))
	stuck := func() scheduler.Some[scheduler.Job] {
		overview, err := n.Overview(c.ctx)
		c.ok(err)
		return overview.Stuck
	}
	c.eventually("the job is stuck", func() bool { return stuck().Total == 1 })
	same(c, "the run", stuck().Items[0].StuckBehind, n.with(j.ID, scheduler.Running)[0].ID)
	n.disable(j.ID)
	same(c, "stuck jobs, once it is disabled", stuck().Total, 0)
}
