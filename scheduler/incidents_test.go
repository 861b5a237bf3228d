package scheduler_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

func (n node) incidents(id scheduler.ID) []store.Incident {
	n.Helper()
	open, err := store.New(n.stores).Session(n.ctx).OpenIncidents(id)
	n.ok(err)
	return open
}

func TestASkipIsAnIncidentOnlyBehindARunOfOverFiveMinutes(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:00:30")
	n := w.start(blocks)
	j := n.enabled(define("a", "blocks", cron("1,5,7 0 * * *", "UTC")))
	w.past(utc("2030-01-01 00:01:00"))
	blocker := n.called(n.awaitCount(j.ID, scheduler.Running, 1)[0])
	w.past(utc("2030-01-01 00:05:00"))
	n.awaitCount(j.ID, scheduler.Skipped, 1)
	same(n.cluster, "incidents after four minutes", len(n.incidents(j.ID)), 0)

	w.past(utc("2030-01-01 00:07:00"))
	n.eventually("there is an incident", func() bool { return len(n.incidents(j.ID)) > 0 })
	same(n.cluster, "the incident", n.incidents(j.ID)[0], store.Incident{
		JobID: j.ID, Cause: store.CauseBlocked, ExecutionID: blocker.ID, OpenedAt: w.Now().UnixMilli(), PendingNews: store.Opened,
	})
}

func TestAMissedDueTimeIsAnIncident(t *testing.T) {
	w := newWarp(t, "2030-01-01 00:00:30")
	n := w.start(noop)
	j := n.enabled(define("a", "noop", cron("1 0 * * *", "UTC")))
	n.stop()
	w.to(w.Now().Add(10 * time.Minute))
	n = w.start(noop)
	missed := n.awaitCount(j.ID, scheduler.Missed, 1)[0]
	same(n.cluster, "the incident", n.incidents(j.ID)[0], store.Incident{
		JobID: j.ID, Cause: store.CauseMissed, ExecutionID: missed.ID, OpenedAt: w.Now().UnixMilli(), PendingNews: store.Opened,
	})
}
