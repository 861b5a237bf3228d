package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/views"
)

const recentAlerts = 50

func (s *Server) alertRoutes() {
	s.handle(views.AlertsRoute, s.listAlerts)
	s.handle(views.NewChannelRoute, s.newChannel)
	s.handle(views.CreateChannelRoute, withNew(s.saveChannel))
	s.handle(views.EditChannelRoute, with(s.Alerts.Channel, s.openChannelForm))
	s.handle(views.UpdateChannelRoute, with(s.Alerts.Channel, s.saveChannel))
	s.handle(views.ChannelJobsRoute, s.findChannelJobs)
	s.handle(views.TestChannelRoute, withID(s.testChannel))
	s.handle(views.DeleteChannelRoute, with(s.Alerts.Channel, s.deleteChannel))
}

func (s *Server) listAlerts(c *gin.Context) error {
	channels, err := s.Alerts.Channels(c.Request.Context())
	if err != nil {
		return err
	}
	recent, err := s.Alerts.Recent(c.Request.Context(), recentAlerts)
	if err != nil {
		return err
	}
	return s.render(c, views.Alerts(channels, recent))
}

func (s *Server) testChannel(c *gin.Context, id scheduler.ID) error {
	channel, err := s.Alerts.Test(c.Request.Context(), id)
	if err != nil {
		return err
	}
	if channel.Error != "" {
		c.Header("HX-Trigger", "refresh")
		if channel.ReachesSome() {
			return problem.New(problem.Conflict, "the test did not reach everyone in “%s”: %s", channel.Name, channel.Explanation())
		}
		return problem.New(problem.Conflict, "the test did not reach “%s”: %s", channel.Name, channel.Explanation())
	}
	return s.done(c, phrase.New("The test reached “%s”.", channel.Name))
}

func (s *Server) deleteChannel(c *gin.Context, channel alert.Channel) error {
	if err := s.Alerts.DeleteChannel(c.Request.Context(), channel.ID); err != nil {
		return err
	}
	return s.done(c, phrase.New("Deleted the channel “%s”.", channel.Name))
}
