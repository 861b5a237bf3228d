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
	"github.com/belfry/belfry/scheduler/schedule"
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

func TestTasksFillAWorkerThatHasNoJobToServe(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box") // It has three slots.
	for range 4 {
		s.enqueue(scheduler.TaskSpec{Handler: "report"})
	}
	same(t, len(w.poll("50s", 5)), 3)
}

func TestLongTasksLeaveAWorkerRoomForItsScheduledJobs(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	everySecond := s.AddJob("tick", "report", nil, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *", Zone: "UTC"}
	})
	_, err := s.Scheduler.EnableJob(t.Context(), everySecond.ID)
	s.Must(err)
	run := w.take()
	for range 4 {
		s.enqueue(scheduler.TaskSpec{Handler: "report"})
	}
	tasks := w.poll("50s", 5)
	same(t, len(tasks), 1)
	w.getsNothing()

	w.finish(run, "SUCCESS", "", http.StatusNoContent)
	same(t, w.take().Trigger, "schedule")

	// A poll that began while tasks had their whole share gets the next one as soon as there is room.
	answer := make(chan string)
	go func() {
		_, body := w.send(http.MethodPost, "/"+w.id+"/poll", `{"wait":"50s","max":1}`)
		answer <- body
	}()
	w.getsNothing()
	w.finish(tasks[0], "SUCCESS", "", http.StatusNoContent)
	contains(t, <-answer, `"trigger":"task"`)
}
