package tracetest

import (
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// failOn fails a test when the node logs a text.
type failOn struct {
	t    *testing.T
	text string
}

func (f failOn) Write(line []byte) (int, error) {
	if strings.Contains(string(line), f.text) {
		f.t.Errorf("the node logged: %s", line)
	}
	return len(line), nil
}

// Tracing has one table and no column elsewhere. Without the table, any statement of its would fail a call or be logged.
func TestWithTracingOffARunHasNoStatementAndNoByteMore(t *testing.T) {
	opened := testserver.Open(t)
	if err := opened.DB.Exec("DROP TABLE belfry_traceparents").Error; err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{Stores: opened, NoAgents: true, Definitions: []job.Definition{tell}, ProcessLog: failOn{t, "traceparents"}})
	root := p.AddJob("root", "tell", nil)
	p.AddStep("step", "tell", nil, "", root)
	inCaller := tracing.WithTraceparent(p.As("shop"), caller)
	run, err := p.Scheduler.RunNow(inCaller, root.ID, nil)
	p.Must(err)
	tasks, err := p.Scheduler.Enqueue(inCaller, scheduler.TaskSpec{Handler: "tell"})
	p.Must(err)
	for _, id := range []scheduler.ID{run.ID, tasks[0].ID} {
		e := outcomeOf(t, p, id)
		same(t, "the outcome, and the handler's traceparent", string(e.Status)+e.Result, "SUCCESS")
	}
	testserver.Eventually(t, "the step has run", func() bool {
		workflow, err := p.Scheduler.WorkflowRun(t.Context(), run.ID)
		return err == nil && workflow.Status == scheduler.Success
	})
}
