//go:build integration

package faulttest

import (
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// verdict is what the witness and history say together.
type verdict struct {
	dueTimes, calls int64
	// duplicates are attempts that arrived twice, due times with two ids, and calls that history denies.
	duplicates int
	// losses are due times with no outcome, and successes that the witness never saw.
	losses     int
	overlaps   int
	takenOver  int
	mostInPool int              // The most calls of one pool's jobs that were open together.
	outcomes   map[string]int64 // Due times by status and reason.
}

func (v verdict) missed(reason scheduler.Reason) int64 { return v.outcomes["MISSED "+string(reason)] }

// judge ends a scenario: it stops every job, waits for all work to finish, and checks what must
// hold whatever happened.
func (c *cluster) judge() verdict {
	c.Helper()
	stoppedAt := map[scheduler.ID]time.Time{}
	for _, j := range c.jobs {
		c.eventually("the job is disabled", func() bool {
			disabled, err := c.desk().DisableJob(c.ctx, j.ID, scheduler.Pause{})
			stoppedAt[j.ID] = disabled.UpdatedAt
			return err == nil
		})
	}
	c.witness.release()
	c.awaitEmptyQueue()
	v := verdict{outcomes: map[string]int64{}}
	for _, j := range c.jobs {
		history := c.history(j.ID)
		c.checkAccounts(&v, j, history, stoppedAt[j.ID])
		if j.FanOut.IsZero() {
			c.checkCalls(&v, j, history)
		} else {
			c.checkParts(&v, j, history)
		}
		c.checkSkips(history)
		c.checkOrder(j, history)
		c.checkBackfills(&v, j, history)
		c.Cleanup(func() { c.showIfFailed(history) })
	}
	c.checkPools(&v)
	c.Logf("%d due times, %d calls, outcomes %v", v.dueTimes, v.calls, v.outcomes)
	return v
}

// awaitEmptyQueue counts in one statement. The overview takes two, and misses an execution that starts between them.
func (c *cluster) awaitEmptyQueue() {
	c.Helper()
	db, err := sql.Open("mysql", c.dsn)
	c.ok(err)
	defer db.Close()
	c.eventually("nothing is left unfinished", func() bool {
		var rows int
		err := db.QueryRowContext(c.ctx, "SELECT COUNT(*) FROM belfry_queue").Scan(&rows)
		return err == nil && rows == 0
	})
}

func (c *cluster) history(id scheduler.ID) (all []scheduler.Execution) {
	for filter := (scheduler.ExecutionFilter{JobID: id, OldestFirst: true, Limit: scheduler.MaxLimit}); ; {
		list, err := c.desk().Executions(c.ctx, filter)
		c.ok(err)
		for _, e := range list.Items {
			e, err = c.desk().Execution(c.ctx, e.ID)
			c.ok(err)
			all = append(all, e)
		}
		if filter.Cursor = list.Next; list.Next == "" {
			return all
		}
	}
}

func (c *cluster) showIfFailed(history []scheduler.Execution) {
	for _, e := range history {
		if c.Failed() && (e.Status != scheduler.Success || e.Attempt > 1) {
			c.Logf("%s %s ×%d: %s %s, %d attempts", e.JobName, e.ScheduledAt.Format(time.StampMilli), e.Count, e.Status, e.Reason, e.Attempt)
		}
	}
}

func (c *cluster) fault(count *int, format string, args ...any) {
	c.Helper()
	*count++
	c.Errorf(format, args...)
}

// checkAccounts walks the job's due times one by one, and history beside them.
func (c *cluster) checkAccounts(v *verdict, j scheduler.Job, history []scheduler.Execution, stoppedAt time.Time) {
	due := j.NextDueAt
	for _, e := range history {
		if e.Trigger == job.TriggerManual || e.Trigger == job.TriggerBackfill {
			continue
		}
		v.dueTimes += e.Count
		v.outcomes[fmt.Sprint(e.Status, " ", e.Reason)] += e.Count
		switch {
		case j.System: // Its schedule changes under it, so its scenario does this check.
			continue
		case due.IsZero() || e.ScheduledAt.Before(due):
			c.fault(&v.duplicates, "%s: %v has a second outcome, or was never due", j.Name, e.ScheduledAt)
		case e.ScheduledAt.After(due):
			c.fault(&v.losses, "%s: nothing accounts for %v, up to %v", j.Name, due, e.ScheduledAt)
		}
		if j.Schedule.Kind == schedule.Delay {
			due = e.FinishedAt.Add(j.Schedule.Every)
			continue
		}
		last := e.ScheduledAt
		for range e.Count - 1 {
			last, _ = j.Times.Next(last)
		}
		if !last.Equal(e.LastScheduledAt) {
			c.fault(&v.losses, "%s: %d due times from %v do not end at %v", j.Name, e.Count, e.ScheduledAt, e.LastScheduledAt)
		}
		due, _ = j.Times.Next(e.LastScheduledAt)
	}
	if !j.System && !due.IsZero() && due.Before(stoppedAt) {
		c.fault(&v.losses, "%s: nothing accounts for %v, up to its disabling at %v", j.Name, due, stoppedAt)
	}
}

// clockSlack allows for a node's reading of Redis's clock, and for the witness noticing a hang-up.
const clockSlack = 100 * time.Millisecond

func (c *cluster) checkCalls(v *verdict, j scheduler.Job, history []scheduler.Execution) {
	byID, idOf, arrived := map[string]scheduler.Execution{}, map[int64]string{}, map[string]bool{}
	for _, e := range history {
		byID[e.ID.String()] = e
	}
	var busy call // The call that ends last so far, of those on a node that was awake throughout.
	for _, seen := range c.witness.calls(j.Name) {
		v.calls++
		key, e := fmt.Sprint(seen.id, "/", seen.attempt), byID[seen.id]
		if arrived[key] {
			c.fault(&v.duplicates, "%s: attempt %s arrived twice", j.Name, key)
		}
		arrived[key] = true
		if seen.attempt > len(e.Attempts) || !e.ScheduledAt.Equal(seen.due) {
			c.fault(&v.duplicates, "%s: attempt %s for %v is not in history", j.Name, key, seen.due)
			continue
		}
		if e.Trigger != job.TriggerManual && e.Trigger != job.TriggerTask {
			if other, ok := idOf[seen.due.UnixMilli()]; ok && other != seen.id {
				c.fault(&v.duplicates, "%s: %v ran as both %s and %s", j.Name, seen.due, other, seen.id)
			}
			idOf[seen.due.UnixMilli()] = seen.id
		}
		if seen.arrived.Before(seen.due.Add(-clockSlack)) {
			c.Errorf("%s: %v ran early, at %v", j.Name, seen.due, seen.arrived)
		}
		if j.Overlap == scheduler.Allow || c.wasFrozen(e.Attempts[seen.attempt-1], seen) {
			continue
		}
		if slack := map[bool]time.Duration{true: clockSlack}[busy.hungUp]; seen.arrived.Add(slack).Before(busy.ended) {
			c.fault(&v.overlaps, "%s: attempt %s began at %v, during %s/%d", j.Name, key, seen.arrived, busy.id, busy.attempt)
		}
		if seen.ended.After(busy.ended) {
			busy = seen
		}
	}
	for id, e := range byID {
		for i, a := range e.Attempts {
			if a.Status == scheduler.Lost {
				v.takenOver++
			}
			if a.Status == scheduler.Success && i+1 < len(e.Attempts) {
				c.fault(&v.duplicates, "%s: %s ran again after it had succeeded", j.Name, id)
			}
		}
		if e.Status == scheduler.Success && !arrived[fmt.Sprint(id, "/", e.Attempt)] {
			c.fault(&v.losses, "%s: %s is a success, and never arrived", j.Name, id)
		}
	}
}

// wasFrozen excuses the one overlap that nothing can prevent: a handler that is stopped, with its
// whole process, for long enough to be taken over.
func (c *cluster) wasFrozen(a scheduler.Attempt, seen call) bool {
	return a.Status == scheduler.Lost && slices.ContainsFunc(c.frozen[a.Node], func(p period) bool {
		return p.from.Before(seen.ended) && p.to.After(a.StartedAt.Add(-time.Second))
	})
}

// keptFiring checks that every second of a period reached the witness promptly, for each ticker.
func (c *cluster) keptFiring(tickers []string, p period) {
	c.Helper()
	var latest call
	for _, name := range tickers {
		calls := c.witness.calls(name)
		for due := p.from.Truncate(time.Second).Add(time.Second); due.Before(p.to.Add(-time.Second)); due = due.Add(time.Second) {
			i := slices.IndexFunc(calls, func(seen call) bool { return seen.due.Equal(due) })
			if i < 0 {
				c.Errorf("%s did not run for %v", name, due)
			} else if calls[i].arrived.Sub(due) >= latest.arrived.Sub(latest.due) {
				latest = calls[i]
			}
		}
	}
	c.within("the latest other job meanwhile", latest.due, latest.arrived, 2*time.Second)
}

// checkSkips holds each due time that was skipped for overlap to an execution of its job that did run.
func (c *cluster) checkSkips(history []scheduler.Execution) {
	for _, e := range history {
		i := slices.IndexFunc(history, func(other scheduler.Execution) bool { return other.ID == e.BlockerID })
		if e.Reason == scheduler.ReasonOverlap && (i < 0 || history[i].ListedAt.After(e.FinishedAt) || history[i].StartedAt.IsZero()) {
			c.Errorf("%s: %v was skipped behind nothing", e.JobName, e.ScheduledAt)
		}
	}
}

func (c *cluster) nothingMissed(v verdict) {
	c.Helper()
	for outcome, count := range v.outcomes {
		if outcome != "SUCCESS " && outcome != "SKIPPED overlap" {
			c.Errorf("%d due times are %s", count, outcome)
		}
	}
}
