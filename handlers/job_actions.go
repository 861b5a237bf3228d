package handlers

import (
	"context"
	"errors"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobActionRoutes() {
	s.handle(views.EnableJobRoute, withID(s.enableJob))
	s.handle(views.DisableJobDialogRoute, with(s.Scheduler.JobOrDeleted, s.disableJobDialog))
	s.handle(views.DisableJobRoute, with(s.Scheduler.JobOrDeleted, s.disableJob))
	s.handle(views.DeleteJobRoute, with(s.Scheduler.JobOrDeleted, s.deleteJob))
	s.handle(views.UndeleteJobRoute, withID(s.undeleteJob))
	s.handle(views.ResetRetriesRoute, withID(s.resetRetries))

	s.handle(views.EnableJobsRoute, s.inBulk(phrase.New("enabled"), func(ctx context.Context, id scheduler.ID) error {
		_, err := s.Scheduler.EnableJob(ctx, id)
		return err
	}))
	s.handle(views.DisableJobsRoute, s.inBulk(phrase.New("disabled"), func(ctx context.Context, id scheduler.ID) error {
		_, err := s.Scheduler.DisableJob(ctx, id, scheduler.Pause{})
		return err
	}))
	s.handle(views.DeleteJobsRoute, s.inBulk(phrase.New("deleted"), s.Scheduler.DeleteJob))
}

func (s *Server) enableJob(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.EnableJob(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is enabled.", j.Name))
}

func (s *Server) disableJobDialog(c *gin.Context, j scheduler.Job) error {
	return s.render(c, views.DisableJob(j, views.NewForm(nil)))
}

// disableJob serves the dialog's form, and the list's switch, which posts nothing.
func (s *Server) disableJob(c *gin.Context, j scheduler.Job) error {
	in := formOf(c)
	pause := scheduler.Pause{Reason: in.Get("reason"), Until: in.time("until", viewerOf(c).Zone)}
	err := in.wrong.Err()
	if err == nil {
		_, err = s.Scheduler.DisableJob(c.Request.Context(), j.ID, pause)
	}
	switch {
	case err == nil:
		return s.done(c, phrase.New("“%s” is disabled.", j.Name))
	case len(in.Values) == 0:
		return err
	}
	return s.render(c, views.DisableJob(j, s.refused(c, err)))
}

func (s *Server) deleteJob(c *gin.Context, j scheduler.Job) error {
	if err := s.Scheduler.DeleteJob(c.Request.Context(), j.ID); err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is deleted.", j.Name))
}

func (s *Server) undeleteJob(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.UndeleteJob(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is back, disabled.", j.Name))
}

func (s *Server) resetRetries(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.ResetRetries(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.done(c, phrase.New("The retries of “%s” follow its code again.", j.Name))
}

// inBulk changes each posted job that it can, and names the first that it cannot.
func (s *Server) inBulk(outcome phrase.Phrase, change func(context.Context, scheduler.ID) error) func(*gin.Context) error {
	return func(c *gin.Context) error {
		ctx, ids := c.Request.Context(), c.PostFormArray("id")
		if len(ids) == 0 || len(ids) > scheduler.MaxLimit {
			return problem.New(problem.Invalid, "select from 1 to %d jobs", scheduler.MaxLimit)
		}
		var changed int
		var first phrase.Phrase
		for _, text := range ids {
			id, err := scheduler.ParseID(text)
			if err == nil {
				err = change(ctx, id)
			}
			refusal, refused := errors.AsType[*problem.Error](err)
			switch {
			case err == nil:
				changed++
			case !refused || refusal.Kind == problem.Unavailable:
				return err
			case first.IsZero():
				if j, err := s.Scheduler.JobOrDeleted(ctx, id); err == nil {
					text = j.Name
				}
				first = phrase.New("%s: %s", text, refusal.In(viewerOf(c).Catalogue()))
			}
		}
		if !first.IsZero() {
			c.Header("HX-Trigger", "refresh")
			return problem.New(problem.Conflict, "Only %d of %d jobs could be %s. %s", changed, len(ids), outcome, first)
		}
		return s.done(c, phrase.Count(changed, "%d job is %s.", "%d jobs are %s.", changed, outcome))
	}
}
