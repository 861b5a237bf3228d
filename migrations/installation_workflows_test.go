package migrations_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
)

// fillWorkflows leaves a run whose root has succeeded, whose second step has begun, and whose third waits.
func fillWorkflows(t *testing.T, p *portaltest.Portal) {
	extract := p.AddJob("extract", "demo.log", params.Values{"lines": 1})
	load := p.AddStep("load", postKey, nil, "", extract)
	p.AddStep("publish", postKey, nil, "", load)
	p.Begin(extract.ID)
	awaitRunning(t, p, load.Name)
}

func checkWorkflows(t *testing.T, p *portaltest.Portal) {
	root := latestExecution(t, p, "extract")
	var run scheduler.WorkflowRun
	testserver.Eventually(t, "the run has ended", func() bool {
		run = got(p.Scheduler.WorkflowRun(t.Context(), root.ID))(t)
		return run.Status != scheduler.Running
	})
	same(t, "the run", run.Status, scheduler.Success)
	var steps []string
	for _, step := range run.Steps {
		steps = append(steps, step.Name+": "+summaryOf(outcomeOf(t, p, step.ExecutionID)))
	}
	same(t, "its steps", steps, []string{
		"extract: SUCCESS Lines written: 1",
		"load: SUCCESS posted after Lines written: 1",
		"publish: SUCCESS posted after posted after Lines written: 1",
	})
}

// fillFanOuts leaves one part done, one begun in the only place of its pool, and one waiting.
func fillFanOuts(t *testing.T, p *portaltest.Portal) {
	got(p.Scheduler.CreatePool(p.As("ann"), scheduler.PoolDefinition{Name: "ledger", Limit: 1}))(t)
	regions := p.AddJob("regions", postKey, params.Values{"password": ledgerPassword}, func(d *scheduler.Definition) {
		d.Pool, d.ExpectedDuration = "ledger", time.Hour
		d.FanOut.Items, d.FanOut.Parallel = []string{earlyItem, "south", "东"}, 1
	})
	begun := p.Begin(regions.ID)
	testserver.Eventually(t, "the second part is running", func() bool {
		parts := got(p.Scheduler.Execution(t.Context(), begun.ID))(t).Parts
		return parts != nil && parts.ByStatus[scheduler.Success] == 1 && parts.ByStatus[scheduler.Running] == 1
	})
}

func checkFanOuts(t *testing.T, p *portaltest.Portal) {
	pool := got(p.Scheduler.Pools(t.Context()))(t)[0]
	same(t, "a pool", []any{pool.Name, pool.Limit, pool.Jobs}, []any{"ledger", 1, 1})
	whole := outcomeOf(t, p, latestExecution(t, p, "regions").ID)
	same(t, "the fan-out", whole.Status, scheduler.Success)
	var parts []string
	for _, part := range got(p.Scheduler.Parts(t.Context(), whole.ID, scheduler.PartFilter{}))(t).Items {
		parts = append(parts, summaryOf(outcomeOf(t, p, part.ID)))
	}
	same(t, "its parts", parts, []string{
		"SUCCESS posted before the dump", "SUCCESS posted south with the password", "SUCCESS posted 东 with the password",
	})
}
