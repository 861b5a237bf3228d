package scheduler_test

import (
	"context"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

func (n node) prune() {
	n.Helper()
	prune := n.named("prune-history")
	n.eventually("pruning runs", func() bool { return n.outcome(n.runNow(prune.ID).ID).Status == scheduler.Success })
}

func (c *cluster) rowsOf(table string, execution scheduler.ID) (rows int64) {
	c.Helper()
	c.ok(c.stores.DB.Table(table).Where("execution_id = ?", execution).Count(&rows).Error)
	return rows
}

func TestPruningLeavesNoHistoryOfAJobThatIsLongDeleted(t *testing.T) {
	c := newCluster(t)
	n := c.start(scheduler.Config{Retention: time.Second}, handler("logs", func(ctx context.Context) error {
		job.From(ctx).Log.Info("line")
		return nil
	}))
	runs := map[string]scheduler.Execution{}
	for _, name := range []string{"kept", "long deleted", "just deleted", "orphan"} {
		runs[name] = n.outcome(n.runNow(n.create(define(name, "logs", manual)).ID).ID)
		c.eventually("its log is stored", func() bool { return c.rowsOf("belfry_log_lines", runs[name].ID) > 0 })
	}
	gone, recent := runs["long deleted"].JobID, runs["just deleted"].JobID
	c.ok(n.DeleteJob(c.ctx, gone))
	c.ok(n.DeleteJob(c.ctx, recent))
	c.ok(c.stores.DB.Exec("UPDATE belfry_jobs SET updated_at = updated_at + 3600000 WHERE id = ?", recent).Error)
	c.ok(store.New(c.stores).Session(c.ctx).DeleteExecutions([]scheduler.ID{runs["orphan"].ID}))
	c.ok(c.stores.DB.Create(&store.Incident{JobID: gone, Cause: store.CauseFailed}).Error)
	deletedAt := n.Now()
	c.eventually("the deletion is old", func() bool { return n.Now().Sub(deletedAt) > 1100*time.Millisecond })

	n.prune()
	for name, stays := range map[string]bool{"kept": true, "long deleted": false, "just deleted": true, "orphan": false} {
		same(c, name+": has executions", len(n.history(runs[name].JobID)) > 0, stays)
		same(c, name+": has attempts or logs", c.rowsOf("belfry_attempts", runs[name].ID)+c.rowsOf("belfry_log_lines", runs[name].ID) > 0, stays)
	}
	same(c, "incidents", len(n.incidents(gone)), 0)
}

func TestADeletedJobHasNoOpenIncidentWhateverIsStoredLater(t *testing.T) {
	c := newCluster(t)
	n, st := c.idle(defaults, noop), store.New(c.stores)
	trouble := func(session *store.Session, id scheduler.ID) error {
		if err := session.AddIncidents([]store.Incident{{JobID: id, Cause: store.CauseSlow}}); err != nil {
			return err
		}
		return session.Tally([]store.Outcome{{JobID: id, Status: store.Failed, Count: 1}, {JobID: id, Status: store.Missed, Count: 1}})
	}
	living, deleted := n.create(define("living", "noop", manual)), n.create(define("deleted", "noop", manual))
	c.ok(n.DeleteJob(c.ctx, deleted.ID))
	for id, want := range map[scheduler.ID]int{living.ID: 3, deleted.ID: 0} {
		c.ok(st.Transact(c.ctx, func(session *store.Session) error { return trouble(session, id) }))
		same(c, "incidents", len(n.incidents(id)), want)
	}

	for round := range 30 {
		racing := n.create(define("racing", "noop", manual))
		stored := make(chan error)
		go func() {
			time.Sleep(time.Duration(round) * 300 * time.Microsecond)
			stored <- st.Transact(c.ctx, func(session *store.Session) error { return trouble(session, racing.ID) })
		}()
		c.ok(n.DeleteJob(c.ctx, racing.ID))
		c.ok(<-stored)
		same(c, "incidents after a race", len(n.incidents(racing.ID)), 0)
	}
}
