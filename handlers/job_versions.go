package handlers

import (
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) jobVersionRoutes() {
	s.handle(views.VersionsRoute, with(s.Scheduler.JobOrDeleted, s.versions))
	s.handle(views.RestoreVersionRoute, withID(s.restoreVersion))
}

func (s *Server) versions(c *gin.Context, j scheduler.Job) error {
	versions, err := s.Scheduler.Versions(c.Request.Context(), j.ID, 0, c.Query("cursor"))
	if err != nil {
		return err
	}
	handlers, err := s.Scheduler.Handlers(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Versions(j, versions, handlers))
}

func (s *Server) restoreVersion(c *gin.Context, id scheduler.ID) error {
	number, err := strconv.Atoi(c.Param("number"))
	if err != nil {
		return problem.InField(problem.Invalid, "version", "must be a whole number")
	}
	if _, err := s.Scheduler.RestoreVersion(c.Request.Context(), id, number); err != nil {
		return err
	}
	return s.done(c, phrase.New("Version %d is restored.", number))
}
