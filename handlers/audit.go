package handlers

import (
	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/views"
)

func (s *Server) auditRoutes() { s.handle(views.AuditRoute, s.auditTrail) }

func (s *Server) auditTrail(c *gin.Context) error {
	ctx, in, zone := c.Request.Context(), queryOf(c), viewerOf(c).Zone
	filter := audit.Filter{
		Actor: in.text("actor"), Via: in.text("via"), Action: in.text("action"), SubjectKind: in.text("kind"), SubjectID: in.text("id"),
		Cursor: in.Get("cursor"),
	}
	filter.From, filter.To = in.period(zone)
	if err := in.wrong.Err(); err != nil {
		return err
	}
	events, err := audit.List(ctx, s.Stores.DB, filter)
	if err != nil {
		return err
	}
	var actors []string
	if !fromHTMX(c) { // The filters are outside what reloads.
		if actors, err = audit.Actors(ctx, s.Stores.DB); err != nil {
			return err
		}
	}
	return s.render(c, views.Audit(events, actors))
}
