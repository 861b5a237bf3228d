package handlers

import (
	"errors"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) backfillRoutes() {
	s.handle(views.NewBackfillRoute, with(s.Scheduler.Job, s.newBackfill))
	s.handle(views.StartBackfillRoute, withID(s.startBackfill))
	s.handle(views.BackfillsRoute, with(s.Scheduler.JobOrDeleted, s.backfills))
	s.handle(views.CancelBackfillRoute, withID(s.cancelBackfill))
}

// backfillRequest reads the filters of the backfill page. A date with no time stands for that whole day.
func backfillRequest(in *inputs, zone *time.Location) scheduler.BackfillRequest {
	from, _ := in.timeOrDay("from", zone)
	to, nextDay := in.timeOrDay("to", zone)
	if !nextDay.IsZero() {
		to = nextDay.Add(-time.Millisecond) // A backfill includes its end.
	}
	request := scheduler.BackfillRequest{From: from, To: to, Which: scheduler.Which(in.text("which")), Parallel: 1}
	if in.text("parallel") != "" {
		request.Parallel = in.number("parallel")
	}
	return request
}

func (s *Server) newBackfill(c *gin.Context, j scheduler.Job) error {
	if j.Newer != nil {
		return j.Newer
	}
	in := queryOf(c)
	plan := views.BackfillPlan{Job: j, Request: backfillRequest(in, viewerOf(c).Zone), Asked: in.text("from") != "" && in.text("to") != ""}
	err := in.wrong.Err()
	if err == nil && plan.Asked {
		plan.Preview, err = s.Scheduler.PreviewBackfill(c.Request.Context(), j.ID, plan.Request)
	}
	if problem.Is(err, problem.Invalid) || problem.Is(err, problem.Conflict) {
		plan.Refusal, _ = errors.AsType[*problem.Error](err)
	} else if err != nil {
		return err
	}
	return s.render(c, views.NewBackfill(plan))
}

// startBackfill takes the period as instants, so that it is the one that the preview showed.
func (s *Server) startBackfill(c *gin.Context, id scheduler.ID) error {
	in := queryOf(c)
	request := scheduler.BackfillRequest{
		From: time.UnixMilli(int64(in.number("from"))), To: time.UnixMilli(int64(in.number("to"))),
		Which: scheduler.Which(in.text("which")), Parallel: in.number("parallel"),
	}
	seen := in.number("count")
	if err := in.wrong.Err(); err != nil {
		return err
	}
	started, err := s.Scheduler.StartBackfill(c.Request.Context(), id, request, &seen)
	if err != nil {
		return refreshOnConflict(c, err)
	}
	message := phrase.Count(int64(started.Count), "A backfill of %d due time has started.", "A backfill of %d due times has started.", started.Count)
	if !views.BackfillsRoute.Allows(viewerOf(c)) {
		return s.done(c, message)
	}
	return s.goTo(c, views.BackfillsRoute.To(id), message)
}

func (s *Server) backfills(c *gin.Context, j scheduler.Job) error {
	list, err := s.Scheduler.Backfills(c.Request.Context(), j.ID, 0, c.Query("cursor"))
	if err != nil {
		return err
	}
	return s.render(c, views.Backfills(j, list))
}

func (s *Server) cancelBackfill(c *gin.Context, id scheduler.ID) error {
	if _, err := s.Scheduler.CancelBackfill(c.Request.Context(), id); err != nil {
		return refreshOnConflict(c, err)
	}
	return s.done(c, phrase.New("The backfill is cancelled."))
}
