package handlers

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) taskRoutes() {
	s.handle(views.TasksRoute, s.tasks)
	s.handle(views.RetryTasksDialogRoute, s.taskDialog(views.RetryTasks, scheduler.TaskFailed))
	s.handle(views.RetryTasksRoute, s.retryTasks)
	s.handle(views.CancelTasksDialogRoute, s.taskDialog(views.CancelTasks, scheduler.TaskWaiting, scheduler.TaskRunning))
	s.handle(views.CancelTasksRoute, s.cancelTasks)
}

// noteTasks tells the sidebar whether there are tasks. If that cannot be read, the page does without the entry.
func (s *Server) noteTasks(c *gin.Context) {
	if viewer := viewerOf(c); viewer.Health.SQL && views.TasksRoute.Allows(viewer) {
		viewer.HasTasks, _ = s.Scheduler.HasTasks(c.Request.Context())
	}
}

func taskFilter(c *gin.Context) scheduler.TaskFilter {
	in := queryOf(c)
	return scheduler.TaskFilter{
		Handler: in.text("handler"), Group: in.text("group"), State: scheduler.TaskState(in.text("state")), KeyPrefix: in.text("q"), Cursor: in.Get("cursor"),
	}
}

func (s *Server) tasks(c *gin.Context) (err error) {
	ctx, list := c.Request.Context(), views.TaskList{Filter: taskFilter(c)}
	if list.ShowsTallies() {
		if list.Tallies, err = s.Scheduler.TaskTallies(ctx, list.Filter); err != nil {
			return err
		}
	}
	if list.ShowsTasks() {
		if list.Of, err = s.Scheduler.Tasks(ctx, list.Filter); err != nil {
			return err
		}
	}
	if list.Handlers, list.Groups, err = s.Scheduler.TaskChoices(ctx); err != nil {
		return err
	}
	return s.render(c, views.Tasks(list))
}

// taskDialog counts the tasks that match in one of some states, of which the first is the default.
func (s *Server) taskDialog(dialog func(views.TaskSelection, *views.Form) templ.Component, states ...scheduler.TaskState) func(*gin.Context) error {
	return func(c *gin.Context) (err error) {
		var wrong problem.Fields
		selection := views.TaskSelection{Filter: taskFilter(c)}
		selection.Filter.State = typed.Choice(&wrong, "state", selection.Filter.State, states[0], states...)
		if err := wrong.Err(); err != nil {
			return err
		}
		if selection.BoundedCount, err = s.Scheduler.CountTasks(c.Request.Context(), selection.Filter); err != nil {
			return err
		}
		form := views.NewForm(url.Values{views.CountedAtInput: {strconv.FormatInt(viewerOf(c).Now.UnixMilli(), 10)}})
		return s.render(c, dialog(selection, form))
	}
}

// actOnCounted spares the tasks that have come to match since their dialog counted.
func actOnCounted(c *gin.Context, act func(context.Context, scheduler.TaskFilter, time.Time) (scheduler.SweptTasks, error)) (scheduler.SweptTasks, error) {
	countedAt, err := strconv.ParseInt(c.PostForm(views.CountedAtInput), 10, 64)
	if err != nil {
		return scheduler.SweptTasks{}, problem.New(problem.Invalid, "these tasks have not been counted: open the dialog again")
	}
	// A million tasks take minutes. Whoever confirmed may leave the page meanwhile, or a proxy may stop waiting.
	return act(context.WithoutCancel(c.Request.Context()), taskFilter(c), time.UnixMilli(countedAt))
}

func (s *Server) retryTasks(c *gin.Context) error {
	retried, err := actOnCounted(c, s.Scheduler.RetryTasks)
	if err != nil {
		return err
	}
	if retried.Refused > 0 {
		why := views.InWords(c.Request.Context(), retried.Refusal)
		return refreshOnConflict(c, problem.New(problem.Conflict, "Queued again: %d. Refused, since they could not be enqueued now: %d. %s", retried.Done, retried.Refused, why))
	}
	return s.done(c, phrase.Count(retried.Done, "%d task is queued again.", "%d tasks are queued again.", retried.Done))
}

func (s *Server) cancelTasks(c *gin.Context) error {
	cancelled, err := actOnCounted(c, s.Scheduler.CancelTasks)
	if err != nil {
		return err
	}
	if taskFilter(c).State == scheduler.TaskRunning {
		return s.done(c, phrase.Count(cancelled.Done, "%d task is told to stop.", "%d tasks are told to stop.", cancelled.Done))
	}
	return s.done(c, phrase.Count(cancelled.Done, "%d task is cancelled.", "%d tasks are cancelled.", cancelled.Done))
}
