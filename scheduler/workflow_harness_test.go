package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func afterJobs(when schedule.Condition, jobs ...scheduler.Job) schedule.Spec {
	var refs []schedule.JobRef
	for _, j := range jobs {
		refs = append(refs, schedule.JobRef{ID: int64(j.ID)})
	}
	return schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: when}
}

func after(jobs ...scheduler.Job) schedule.Spec { return afterJobs(schedule.Succeeded, jobs...) }

// script is the handler "step", which does for each job what the test has last told it to.
type script struct {
	calls
	byName sync.Map // Of func(context.Context) error. A job with none succeeds.
}

func (s *script) handler() *job.Handler[none] {
	return handler("step", func(ctx context.Context) error {
		run := job.From(ctx)
		s.mu.Lock()
		s.runs = append(s.runs, *run)
		s.mu.Unlock()
		run.SetResult(run.JobName + " of " + run.ExecutionID)
		if act, told := s.byName.Load(run.JobName); told {
			return act.(func(context.Context) error)(ctx)
		}
		return nil
	})
}

func (s *script) fail(names ...string) {
	for _, name := range names {
		s.byName.Store(name, func(context.Context) error { return errors.New("it broke") })
	}
}

// hold has the jobs wait until they are released or cancelled.
func (s *script) hold(names ...string) (release func()) {
	released := make(chan struct{})
	for _, name := range names {
		s.byName.Store(name, func(ctx context.Context) error {
			select {
			case <-released:
				return nil
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		})
	}
	return func() { close(released) }
}

func (s *script) callsOf(name string) []job.Run {
	return slices.DeleteFunc(s.all(), func(run job.Run) bool { return run.JobName != name })
}

func (n node) asEditor() context.Context {
	return authority.With(n.ctx, authority.Authority{Reach: authority.AllGroups(), ListHistory: authority.AllGroups(), AddJobs: authority.AllGroups(), EditJobs: authority.AllGroups(), EnableJobs: authority.AllGroups()})
}

func (n node) step(name string, when schedule.Spec, edits ...func(*scheduler.Definition)) scheduler.Job {
	n.Helper()
	return n.enabled(define(name, "step", when, edits...))
}

func (n node) reschedule(j scheduler.Job, when schedule.Spec) error {
	j.Schedule = when
	_, err := n.UpdateJob(n.ctx, j.ID, 0, j.Definition)
	return err
}

func (n node) run(id scheduler.ID) scheduler.WorkflowRun {
	n.Helper()
	run, err := n.WorkflowRun(n.ctx, id)
	n.ok(err)
	return run
}

func (n node) ended(id scheduler.ID) scheduler.WorkflowRun {
	n.Helper()
	n.eventually("the run ends", func() bool { return n.run(id).Status != scheduler.Running })
	return n.run(id)
}

func (n node) resume(id scheduler.ID) {
	n.Helper()
	_, err := n.Resume(n.ctx, id, nil)
	n.ok(err)
}

// told gives a run as text, such as "FAILED: a=FAILED b=SKIPPED<a", where b was skipped because of a.
func told(run scheduler.WorkflowRun) string {
	var steps []string
	for _, step := range run.Steps {
		text := fmt.Sprintf("%s=%s", step.Name, step.Status)
		if step.Cause >= 0 {
			text += "<" + run.Steps[step.Cause].Name
		} else if step.Reason != "" {
			text += "(" + string(step.Reason) + ")"
		}
		steps = append(steps, text)
	}
	slices.Sort(steps)
	return string(run.Status) + ": " + strings.Join(steps, " ")
}

func (n node) comesTo(id scheduler.ID, want string) {
	n.Helper()
	n.eventually("the run is "+want, func() bool { return told(n.run(id)) == want })
}

func stepNamed(run scheduler.WorkflowRun, name string) scheduler.WorkflowStep {
	return run.Steps[slices.IndexFunc(run.Steps, func(step scheduler.WorkflowStep) bool { return step.Name == name })]
}
