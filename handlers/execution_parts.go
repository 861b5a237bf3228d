package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

// partsOf reads the page of a fan-out's parts that the request asks for.
func (s *Server) partsOf(c *gin.Context, e scheduler.Execution) (parts page.Of[scheduler.Execution], err error) {
	if e.Parts == nil {
		return parts, nil
	}
	filter := scheduler.PartFilter{Status: scheduler.Status(c.Query("status")), FailedFirst: true, Cursor: c.Query("cursor")}
	return s.Scheduler.Parts(c.Request.Context(), e.ID, filter)
}

func (s *Server) resumePartsDialog(c *gin.Context, id scheduler.ID, counts scheduler.PartCounts) error {
	var parts []scheduler.Execution
	for _, status := range []scheduler.Status{scheduler.Failed, scheduler.Cancelled} {
		found, err := s.Scheduler.Parts(c.Request.Context(), id, scheduler.PartFilter{Status: status})
		if err != nil {
			return err
		}
		parts = append(parts, found.Items...)
	}
	if len(parts) == 0 {
		return refreshOnConflict(c, problem.New(problem.Conflict, "someone has resumed this execution meanwhile, so it was not resumed again"))
	}
	return s.render(c, views.ResumePartsDialog(id, counts, parts, views.NewForm(nil)))
}
