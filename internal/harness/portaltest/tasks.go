package portaltest

import (
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
)

// Enqueue adds tasks, and returns the first.
func (p *Portal) Enqueue(specs ...scheduler.TaskSpec) scheduler.Execution {
	p.t.Helper()
	tasks, err := p.Scheduler.Enqueue(p.As("dana"), specs...)
	p.Must(err)
	return tasks[0].Execution
}

// Await waits until an execution has a status.
func (p *Portal) Await(id scheduler.ID, status scheduler.Status) (execution scheduler.Execution) {
	p.t.Helper()
	testserver.Eventually(p.t, "the execution is "+string(status), func() bool {
		var err error
		execution, err = p.Scheduler.Execution(p.t.Context(), id)
		p.Must(err)
		return execution.Status == status
	})
	return execution
}
