package handlers

import (
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) overviewRoutes() {
	s.handle(views.OverviewRoute, s.overview)
	s.handle(views.RewindJobRoute, withID(s.rewindJob))
	s.handle(views.RewindJobsRoute, s.rewindJobs)
}

func (s *Server) overview(c *gin.Context) error {
	overview, err := s.Scheduler.Overview(c.Request.Context())
	if err != nil {
		return err
	}
	if s.Scheduler.Health().Stall != nil { // Reading executions might hang, and the page has to say why nothing runs.
		return s.render(c, views.Overview(overview, nil))
	}
	recent, err := s.recent(c, views.StripLength, slices.Concat(overview.Failing.Items, overview.Missed.Items, overview.HandlerMissing.Items)...)
	if err != nil {
		return err
	}
	return s.render(c, views.Overview(overview, recent))
}

func (s *Server) rewindJob(c *gin.Context, id scheduler.ID) error {
	j, err := s.Scheduler.RewindJob(c.Request.Context(), id)
	if err != nil {
		return err
	}
	return s.done(c, phrase.New("“%s” is back on its schedule.", j.Name))
}

func (s *Server) rewindJobs(c *gin.Context) error {
	count, err := s.Scheduler.RewindJobs(c.Request.Context())
	if err != nil {
		return err
	}
	return s.done(c, phrase.Count(count, "%d job is back on its schedule.", "%d jobs are back on their schedules.", count))
}
