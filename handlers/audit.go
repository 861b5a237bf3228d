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
		Via: in.text("via"), Action: in.text("action"), SubjectKind: in.text("kind"), SubjectID: in.text("id"),
		Cursor: in.Get("cursor"),
	}
	filter.From, filter.To = in.period(zone)
	if err := in.wrong.Err(); err != nil {
		return err
	}
	var trail views.AuditTrail
	var err error
	if trail.Users, err = s.Access.Users(ctx); err != nil {
		return err
	}
	if err := s.chooseAuditedJob(c, &trail); err != nil {
		return err
	}
	filter.Actor, filter.UserID = actorIn(in.text("actor"), trail.Users)
	filter.JobID = int64(trail.Job.ID)
	if trail.Of, err = audit.List(ctx, s.Stores.DB, filter); err != nil {
		return err
	}
	if trail.Jobs, err = s.jobsToWord(ctx, trail.Items); err != nil {
		return err
	}
	if trail.Handlers, err = s.Scheduler.Handlers(ctx); err != nil {
		return err
	}
	if !fromHTMX(c) { // The filters are outside what reloads.
		if trail.Actors, err = audit.Actors(ctx, s.Stores.DB); err != nil {
			return err
		}
	}
	return s.render(c, views.Audit(trail))
}
