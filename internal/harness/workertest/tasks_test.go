package workertest

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func (s *site) enqueue(spec scheduler.TaskSpec) scheduler.ID {
	s.t.Helper()
	tasks, err := s.Scheduler.Enqueue(s.t.Context(), spec)
	s.Must(err)
	return tasks[0].ID
}

func TestATaskRunsOnAWorkerWithItsSecretAndItsRetry(t *testing.T) {
	s := start(t, 0)
	s.serve(s.caller().token, job.NewHandler("export", "", func(ctx context.Context, p exportParams) error {
		run := job.From(ctx)
		if run.Attempt == 1 {
			return errors.New("not yet")
		}
		run.SetResult(fmt.Sprintf("%s %s %q %d %d", run.Trigger, run.JobGroup, run.JobID, p.Lines, len(p.Key)))
		return nil
	}))
	s.awaitHandler("export")
	id := s.enqueue(scheduler.TaskSpec{
		Handler: "export", Group: "billing", Params: params.Values{"lines": 3, "key": "0123456789"}, MaxRetries: 1, RetryInterval: time.Second,
	})
	same(t, s.endsAs(id, "SUCCESS: RETRY SUCCESS").Result, `task billing "" 3 10`)
}

func TestATaskWaitsForItsWorkerToComeBack(t *testing.T) {
	s := start(t, 0)
	gone := s.worker("first")
	status, _ := gone.send(http.MethodDelete, "/"+gone.id, "")
	same(t, status, http.StatusNoContent)
	id := s.enqueue(scheduler.TaskSpec{Handler: "report"})
	s.eventually("it waits for a worker", func() bool {
		wait := s.execution(id).Wait
		return wait != nil && wait.Cause == scheduler.ForWorker
	})
	back := s.worker("second")
	back.finish(back.take(), "SUCCESS", "", http.StatusNoContent)
	s.endsAs(id, "SUCCESS: SUCCESS")
}
