package handlers

import (
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) timeline(c *gin.Context) error {
	ctx := c.Request.Context()
	filter := scheduler.TimelineFilter{
		Horizon: scheduler.Horizon(c.Query("span")), Search: c.Query("q"), Group: c.Query("group"), Cursor: c.Query("cursor"),
	}
	if seconds, err := strconv.ParseInt(c.Query("at"), 10, 64); err == nil {
		filter.RunningAt = time.Unix(seconds, 0)
	}
	timeline, err := s.Scheduler.Timeline(ctx, filter)
	if err != nil {
		return err
	}
	groups, err := s.Scheduler.Groups(ctx)
	if err != nil {
		return err
	}
	return s.render(c, views.Timeline(timeline, filter.RunningAt, groups))
}
