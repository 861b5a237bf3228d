package executor_test

import (
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/params"
)

func TestTasksRunSideBySideOnAnExecutor(t *testing.T) {
	c := newCluster(t)
	n := c.start(executor.Settings{})
	e := n.executor("billing", v23)
	enqueue := func(param string) scheduler.ID {
		tasks, err := n.Enqueue(c.ctx, scheduler.TaskSpec{Handler: executor.Key, Params: params.Values{"app": "billing", "handler": "remind", "param": param}})
		c.ok(err)
		return tasks[0].ID
	}
	first, firstRun := enqueue("order 1"), e.given(1)
	second, secondRun := enqueue("order 2"), e.given(2)
	same(c, "the second's param", secondRun.ExecutorParams, "order 2")
	same(c, "whether they share a jobId, by which one could kill the other", firstRun.JobID == secondRun.JobID, false)
	e.report(secondRun, 500, "no such order")
	e.report(firstRun, 200, "sent")
	n.fails(second, "no such order")
	same(c, "the result", n.ends(first, scheduler.Success).Result, "sent")
}
