package episode

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// awaitRecovery waits until every job runs again and the work from the storm has ended. Nothing helps the
// cluster to get there, except that its clocks are set right and its nodes are no longer drained.
func (w *world) awaitRecovery() {
	for _, s := range []*server{&w.database.server, &w.redis.server} {
		w.stepClock(s, w.highestTime().Sub(s.now()))
	}
	if len(w.drained) > 0 {
		time.Sleep(longestLateness + lockWait) // A request to drain a node may still be on its way.
	}
	for _, id := range w.drained {
		w.insist("ends a drain", func(ctx context.Context, n *node) error { return unlessGone(n.DrainNode(ctx, id, false)) })
	}
	calmSince := w.highestTime()
	for _, j := range w.jobs {
		w.await("a call of "+j.name, func() bool {
			kind := w.definitions[j.latest().serial].Schedule.Kind
			return !j.latest().enabled || kind == schedule.Once || kind == schedule.After || slices.ContainsFunc(w.calls, func(c *call) bool {
				return c.JobName == j.name && c.Trigger == job.TriggerSchedule && c.ScheduledAt.After(calmSince)
			})
		})
	}
	w.awaitNone(fmt.Sprint("SELECT id, job_name, status FROM belfry_executions WHERE finished_at = 0 AND listed_at < ", calmSince.UnixMilli()))
	w.awaitNone("SELECT job_id FROM belfry_catch_ups")
}

// awaitEnd disables every job, and waits until nothing is unfinished.
func (w *world) awaitEnd() {
	w.awaitNone("SELECT name FROM belfry_jobs WHERE disabled_until != 0 AND deleted_in = 0")
	for _, j := range w.jobs {
		w.insist("disables "+j.name, func(ctx context.Context, n *node) error {
			return unlessGone(errorOf(n.DisableJob(ctx, j.id, scheduler.Pause{})))
		})
	}
	w.awaitNone(`SELECT 'arrival', execution_id FROM belfry_task_arrivals
		UNION ALL SELECT 'queue row', execution_id FROM belfry_queue
		UNION ALL SELECT 'execution', id FROM belfry_executions WHERE status IN ('QUEUED', 'RUNNING', 'RETRYING')
		UNION ALL SELECT 'part', id FROM belfry_parts WHERE status IN ('QUEUED', 'RUNNING', 'RETRYING')
		UNION ALL SELECT 'run', root_id FROM belfry_runs WHERE status = 'RUNNING'
		UNION ALL SELECT 'backfill', id FROM belfry_backfills WHERE finished_at = 0
		UNION ALL SELECT 'catch-up', job_id FROM belfry_catch_ups`)
}

func unlessGone(err error) error {
	if problem.Is(err, problem.NotFound) {
		return nil
	}
	return err
}

const lookInterval = 250 * time.Millisecond

func (w *world) await(what string, holds func() bool) {
	w.stage = "waiting for " + what
	for !holds() {
		time.Sleep(lookInterval)
	}
}

// awaitNone waits until a query finds nothing.
func (w *world) awaitNone(query string) {
	for rows := w.database.committed().mustRun(query); len(rows) > 0; rows = w.database.committed().mustRun(query) {
		w.stage = fmt.Sprint("waiting for the end of ", rows)
		time.Sleep(lookInterval)
	}
}
