package handlers

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

func (s *Server) freezeRoutes() {
	s.handle(views.FreezesRoute, s.freezes)
	s.handle(views.NewFreezeRoute, withNew(s.editFreeze))
	s.handle(views.CreateFreezeRoute, withNew(s.saveFreeze))
	s.handle(views.EditFreezeRoute, with(s.Scheduler.FreezeToChange, s.editFreeze))
	s.handle(views.UpdateFreezeRoute, with(s.Scheduler.FreezeToChange, s.saveFreeze))
	s.handle(views.EndFreezeRoute, withID(s.endFreeze))
	s.handle(views.DeleteFreezeRoute, withID(s.deleteFreeze))
}

// noteFreezes tells the viewer of the freezes that have not ended, for the banner. A page is worth more
// than its banner, and one that needs the database says for itself that it is away.
func (s *Server) noteFreezes(c *gin.Context) {
	if viewer := viewerOf(c); viewer.SignedIn() && viewer.Health.SQL {
		viewer.Freezes, _ = s.Scheduler.FreezesIn(c.Request.Context(), viewer.Now, viewer.Now.AddDate(100, 0, 0))
	}
}

func (s *Server) freezes(c *gin.Context) error {
	freezes, err := s.Scheduler.Freezes(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.Freezes(freezes))
}

func (s *Server) editFreeze(c *gin.Context, f scheduler.Freeze) error {
	values := url.Values{"groups": f.Groups, "reason": {f.Reason}, "version": {strconv.Itoa(f.Version)}}
	if zone := viewerOf(c).Zone; f.ID != 0 {
		values.Set("from", inputTime(f.From, zone))
		values.Set("until", inputTime(f.Until, zone))
	}
	return s.renderFreezeForm(c, f, views.NewForm(values))
}

func inputTime(at time.Time, zone *time.Location) string { return at.In(zone).Format(views.InputTime) }

func (s *Server) renderFreezeForm(c *gin.Context, f scheduler.Freeze, form *views.Form) error {
	groups, err := s.Scheduler.GroupsInReach(c.Request.Context())
	if err != nil {
		return err
	}
	return s.render(c, views.FreezeForm(f, groups, form))
}

// saveFreeze saves the freeze form, over a stored freeze unless that is zero.
func (s *Server) saveFreeze(c *gin.Context, stored scheduler.Freeze) error {
	in, viewer := formOf(c), viewerOf(c)
	definition := scheduler.FreezeDefinition{
		Groups: in.Values["groups"], From: in.time("from", viewer.Zone), Until: in.time("until", viewer.Zone), Reason: in.Get("reason"),
	}
	// To the scheduler this would end the freeze, but here it is more likely a wrong date.
	if !definition.Until.IsZero() && !definition.Until.After(viewer.Now) {
		in.wrong.Add("until", "has passed: choose a time in the future")
	}
	err := in.wrong.Err()
	switch {
	case err != nil:
	case stored.ID == 0:
		_, err = s.Scheduler.CreateFreeze(c.Request.Context(), definition)
	default:
		_, err = s.Scheduler.UpdateFreeze(c.Request.Context(), stored.ID, in.version(), definition)
	}
	if err != nil {
		return s.renderFreezeForm(c, stored, s.refused(c, err))
	}
	return s.goTo(c, views.FreezesRoute.To(), phrase.New("The freeze is saved."))
}

func (s *Server) endFreeze(c *gin.Context, id scheduler.ID) error {
	if _, err := s.Scheduler.EndFreeze(c.Request.Context(), id); err != nil {
		return refreshOnConflict(c, err)
	}
	return s.done(c, phrase.New("The freeze has ended."))
}

// deleteFreeze refuses one that has begun since its page was drawn, whose question did not speak of ending it.
func (s *Server) deleteFreeze(c *gin.Context, id scheduler.ID) error {
	f, err := s.Scheduler.FreezeToChange(c.Request.Context(), id)
	if err != nil {
		return err
	}
	if f.StateAt(viewerOf(c).Now) == scheduler.FreezeActive {
		return refreshOnConflict(c, problem.New(problem.Conflict, "this freeze has begun: end it instead"))
	}
	if err := s.Scheduler.DeleteFreeze(c.Request.Context(), id); err != nil {
		return err
	}
	return s.done(c, phrase.New("The freeze is deleted."))
}

// runContext is the context for a manual run, with the person's word on any freeze.
func runContext(c *gin.Context) context.Context {
	if formOf(c).checked(views.DespiteFreezeInput) {
		return scheduler.DespiteFreeze(c.Request.Context())
	}
	return c.Request.Context()
}

// askIfFrozen turns the refusal of a manual run for a freeze into a question. Any other error passes.
func (s *Server) askIfFrozen(c *gin.Context, err error) error {
	if freeze, frozen := scheduler.RefusedForFreeze(err); frozen {
		return s.openDialog(c, views.RunInFreeze(freeze, views.NewForm(nil)))
	}
	return err
}
