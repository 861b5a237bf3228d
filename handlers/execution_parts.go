package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/scheduler"
)

// partsOf reads the page of a fan-out's parts that the request asks for.
func (s *Server) partsOf(c *gin.Context, e scheduler.Execution) (parts page.Of[scheduler.Execution], err error) {
	if e.Parts == nil {
		return parts, nil
	}
	filter := scheduler.PartFilter{Status: scheduler.Status(c.Query("status")), FailedFirst: true, Cursor: c.Query("cursor")}
	return s.Scheduler.Parts(c.Request.Context(), e.ID, filter)
}
