package episode

import (
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// checkLimits looks, at the start of each call, at the calls that were running.
func (w *world) checkLimits(h history) {
	jobs := map[string]*simulatedJob{}
	for _, j := range w.jobs {
		jobs[j.name] = j
	}
	inCheckedPool := func(c *call) bool {
		if c.Trigger == job.TriggerTask {
			return w.tasks[c.serial].spec.Pool == checkedPool
		}
		return jobs[c.JobName].inCheckedPool
	}
	var running []*call
	for _, c := range w.calls {
		running = slices.DeleteFunc(running, func(other *call) bool { return !other.period().to.After(c.began) })
		running = append(running, c)
		if here := matching(running, func(other *call) bool { return other.process == c.process }); len(here) > c.process.concurrency {
			w.violate("%s has %d slots, and ran %v", c.process.name, c.process.concurrency, here)
		}
		held := matching(running, func(other *call) bool { return !w.mayOutliveItsHold(other, h) })
		atMost := func(limit int, what string, counts func(*call) bool) {
			if counted := matching(held, counts); counts(c) && len(counted) > limit {
				w.violate("%s allows %d at once, and these ran together: %v", what, limit, counted)
			}
		}
		atMost(1, "an execution", func(other *call) bool { return other.IdempotencyKey == c.IdempotencyKey })
		atMost(w.poolLimit, "the pool", inCheckedPool)
		j := jobs[c.JobName]
		if j != nil && !j.mayOverlap {
			atMost(1, "the job's lock", func(other *call) bool {
				return other == c || other.JobName == c.JobName && other.ExecutionID != c.ExecutionID
			})
		}
		if j != nil && j.fanOut.Parallel > 0 {
			atMost(j.fanOut.Parallel, "the fan-out", func(other *call) bool { return other.ExecutionID == c.ExecutionID })
		}
	}
}

// checkWaiting follows each commit, and holds the jobs that queue their due times to the largest max_waiting.
// An execution that has been resumed does not count towards that limit.
func (w *world) checkWaiting() {
	const waiting = `SELECT job_name, e.id, e.root_id FROM belfry_queue q JOIN belfry_executions e ON e.id = execution_id JOIN belfry_jobs j ON j.id = q.job_id
		WHERE slot < 0 AND overlap = 'queue' AND triggered_by IN ('schedule', 'manual')`
	counts := map[any]int{}
	for _, row := range w.database.committed().mustRun(waiting) {
		if w.mayBeResumed(&execution{ID: row[1].(int64), RootID: row[2].(int64)}) {
			continue
		}
		if counts[row[0]]++; counts[row[0]] == mostWaiting+1 {
			w.violate("%s has over %d executions waiting their turn", row[0], mostWaiting)
		}
	}
}

func matching(calls []*call, matches func(*call) bool) []*call {
	return slices.DeleteFunc(slices.Clone(calls), func(c *call) bool { return !matches(c) })
}

// harmlessDelay is a pause or a step of a clock that is too short to excuse an overlap. A node leaves a
// fifth of its lease for its handlers to stop in, and these take half of that.
const harmlessDelay = 300 * time.Millisecond

// mayOutliveItsHold reports whether a call is one of those that the manual says can run beside the attempt that replaced them.
func (w *world) mayOutliveItsHold(c *call, h history) bool {
	e := h.calledFor(c)
	if e == nil || e.endings[c.Attempt] == "" {
		return false
	}
	if c.process.isWorker && !c.process.stopsWhenCutOff {
		return true
	}
	// An attempt is given to a process a while before its handler is called.
	exposed := period{c.began.Add(-scheduler.DefaultLease), c.period().to}
	wasPaused := slices.ContainsFunc(c.process.pauses, exposed.overlaps)
	leaseWasCutShort := slices.ContainsFunc(w.clockSteps, func(at time.Time) bool { return exposed.overlaps(period{at, at}) })
	return wasPaused || leaseWasCutShort
}
