package handlers

import (
	"maps"
	"reflect"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobRunRoutes() {
	s.handle(views.RunJobRoute, withID(s.runJob))
	s.handle(views.RunWithParamsFormRoute, with(s.Scheduler.JobOrDeleted, s.runWithParamsForm))
	s.handle(views.RunWithParamsRoute, with(s.Scheduler.JobOrDeleted, s.runWithParams))
	s.handle(views.RunDueTimeRoute, withID(s.runDueTime))
}

func (s *Server) runJob(c *gin.Context, id scheduler.ID) error {
	execution, err := s.runNow(c, id, nil)
	if err != nil {
		return s.askIfFrozen(c, err)
	}
	return s.started(c, execution)
}

// started leads to a new execution, unless the viewer would rather stay or may not see it.
func (s *Server) started(c *gin.Context, e scheduler.Execution) error {
	switch {
	case c.Query("stay") == "" && e.RootID != 0 && views.RunRoute.AllowsIn(viewerOf(c), e.Group):
		return s.goTo(c, views.RunRoute.To(e.RootID), phrase.Phrase{})
	case c.Query("stay") == "" && views.ExecutionRoute.AllowsIn(viewerOf(c), e.Group):
		return s.goTo(c, views.ExecutionRoute.To(e.ID), phrase.Phrase{})
	case e.Reason == scheduler.ReasonOverlap:
		return problem.New(problem.Conflict, "“%s” is still running, so this run was skipped.", e.JobName)
	case e.Status == scheduler.Queued && e.Node == "":
		return s.done(c, phrase.New("“%s” is queued, and starts when its turn comes.", e.JobName))
	}
	return s.done(c, phrase.New("“%s” has started.", e.JobName))
}

func (s *Server) runWithParamsForm(c *gin.Context, j scheduler.Job) error {
	handler, err := s.Scheduler.Handler(c.Request.Context(), j.Handler)
	if err != nil {
		return err
	}
	return s.renderRunWithParams(c, j, handler, views.NewForm(handler.Params.ToForm(j.Params)))
}

func (s *Server) renderRunWithParams(c *gin.Context, j scheduler.Job, handler scheduler.Handler, form *views.Form) error {
	if err := s.offerAgents(c, handler, form); err != nil {
		return err
	}
	return s.render(c, views.RunWithParams(j, handler, form))
}

func (s *Server) runWithParams(c *gin.Context, j scheduler.Job) error {
	handler, err := s.Scheduler.Handler(c.Request.Context(), j.Handler)
	if err != nil {
		return err
	}
	// Only what differs from the form as it was shown is one-off.
	shown, oneOff := handler.Params.FromForm(handler.Params.ToForm(j.Params)), handler.Params.FromForm(c.Request.PostForm)
	maps.DeleteFunc(oneOff, func(name string, value any) bool {
		before, wasShown := shown[name]
		return wasShown && reflect.DeepEqual(before, value)
	})
	execution, err := s.runNow(c, j.ID, oneOff)
	if _, frozen := scheduler.RefusedForFreeze(err); frozen {
		err = problem.InField(problem.Conflict, views.DespiteFreezeInput, "tick this to run it in the freeze")
	}
	if err != nil {
		return s.renderRunWithParams(c, j, handler, s.refused(c, err))
	}
	return s.started(c, execution)
}

func (s *Server) runDueTime(c *gin.Context, id scheduler.ID) error {
	in := queryOf(c)
	execution, err := s.Scheduler.RunDueTime(runContext(c), id, time.UnixMilli(int64(in.number("at"))), new(scheduler.ID(in.number("after"))))
	if err != nil {
		return refreshOnConflict(c, s.askIfFrozen(c, err))
	}
	return s.started(c, execution)
}

// runNow runs a job with its followers, unless the request says to leave them out.
func (s *Server) runNow(c *gin.Context, id scheduler.ID, oneOff params.Values) (scheduler.Execution, error) {
	if c.Query("alone") != "" || formOf(c).checked("alone") {
		return s.Scheduler.RunAlone(runContext(c), id, oneOff)
	}
	return s.Scheduler.RunNow(runContext(c), id, oneOff)
}
