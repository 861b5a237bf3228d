package handlers

import (
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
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
	channels, err := s.Alerts.Channels(c.Request.Context())
	if err != nil {
		return err
	}
	// A channel may be named after another team.
	seesAll := authority.Of(c.Request.Context()).Reach.All()
	failing := slices.DeleteFunc(channels, func(channel alert.Channel) bool { return channel.Error == "" || !seesAll })
	if s.Scheduler.Health().Stall != nil { // Reading executions might hang, and the page has to say why nothing runs.
		return s.render(c, views.Overview(overview, nil, failing))
	}
	recent, err := s.recent(c, views.StripLength, overview.Troubled()...)
	if err != nil {
		return err
	}
	return s.render(c, views.Overview(overview, recent, failing))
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
