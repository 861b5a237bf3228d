package handlers_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

func TestTasksHaveMetricsApartFromThoseOfJobs(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	_, err := p.Scheduler.CreatePool(t.Context(), scheduler.PoolDefinition{Name: "db", Limit: 1})
	p.Must(err)
	tasks, err := p.Scheduler.Enqueue(t.Context(), scheduler.TaskSpec{Handler: "demo.progress", Params: params.Values{"duration": "1h"}, Pool: "db"})
	p.Must(err)
	testserver.Eventually(t, "the pool is full", func() bool {
		e, err := p.Scheduler.Execution(t.Context(), tasks[0].ID)
		return err == nil && e.Status == scheduler.Running
	})
	_, err = p.Scheduler.Enqueue(t.Context(),
		scheduler.TaskSpec{Handler: "demo.noop", Pool: "db"},
		scheduler.TaskSpec{Handler: "demo.fail"},
		scheduler.TaskSpec{Handler: "demo.fail", At: time.Now().Add(time.Hour)})
	p.Must(err)
	s := newScraper(t, p, "prometheus", "support")
	s.sees(`belfry_task_outcomes_total{status="FAILED"} 1`, `belfry_task_incidents{cause="failed"} 1`, `belfry_task_oldest_ready_seconds{handler="demo.fail"} 0`+"\n",
		`belfry_outcomes_total{status="FAILED"} 0`, `belfry_jobs_in_trouble{cause="failed"} 0`, `belfry_pool_waiting{pool="db"} 0`,
		"belfry_leader 1", "belfry_waiting 0", "belfry_lateness_seconds_count 0")
	testserver.Eventually(t, "the task that waits for the pool has an age", func() bool {
		const series = `belfry_task_oldest_ready_seconds{handler="demo.noop"}`
		return !strings.Contains(s.sees(series), series+" 0\n")
	})
}
