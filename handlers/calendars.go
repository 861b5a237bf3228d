package handlers

import (
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/views"
)

func (s *Server) calendarRoutes() {
	s.handle(views.CalendarsRoute, s.calendars)
	s.handle(views.CalendarRoute, with(s.Scheduler.Calendar, s.calendar))
	s.handle(views.NewCalendarRoute, s.newCalendar)
	s.handle(views.CreateCalendarRoute, s.createCalendar)
	s.handle(views.EditCalendarRoute, with(s.Scheduler.Calendar, s.editCalendar))
	s.handle(views.UpdateCalendarRoute, with(s.Scheduler.Calendar, s.updateCalendar))
	s.handle(views.DeleteCalendarRoute, with(s.Scheduler.Calendar, s.deleteCalendar))
	s.handle(views.HolidaysFormRoute, with(s.Scheduler.Calendar, s.holidaysForm))
	s.handle(views.PreviewHolidaysRoute, with(s.Scheduler.Calendar, s.previewHolidays))
	s.handle(views.AddHolidaysRoute, with(s.Scheduler.Calendar, s.addHolidays))
}

// calendars leads on to the one that the query names, since a job knows its calendar only by name.
func (s *Server) calendars(c *gin.Context) error {
	ctx := c.Request.Context()
	calendars, err := s.Scheduler.CalendarOutlines(ctx)
	if err != nil {
		return err
	}
	isNamed := func(one scheduler.Calendar) bool { return typed.Fold(one.Name) == typed.Fold(c.Query("name")) }
	if i := slices.IndexFunc(calendars, isNamed); i >= 0 {
		return s.goTo(c, views.CalendarRoute.To(calendars[i].ID), phrase.Phrase{})
	}
	users, err := s.Scheduler.CountCalendarUsers(ctx, calendars)
	if err != nil {
		return err
	}
	warnings, err := s.Scheduler.CalendarWarnings(ctx)
	if err != nil {
		return err
	}
	return s.render(c, views.Calendars(calendars, users, warnings))
}

// yearAsked is the year that the query names, or else the viewer's present one.
func yearAsked(c *gin.Context) (int, error) {
	viewer := viewerOf(c)
	if c.Query("year") == "" {
		return viewer.Now.In(viewer.Zone).Year(), nil
	}
	year, err := strconv.Atoi(c.Query("year"))
	if err != nil || year < calendar.FirstYear || year > calendar.LastYear {
		return 0, problem.New(problem.Invalid, "a calendar has the years %d to %d", calendar.FirstYear, calendar.LastYear)
	}
	return year, nil
}

func (s *Server) calendar(c *gin.Context, stored scheduler.Calendar) error {
	year, err := yearAsked(c)
	if err != nil {
		return err
	}
	users, err := s.Scheduler.CalendarUsers(c.Request.Context(), stored)
	if err != nil {
		return err
	}
	return s.render(c, views.Calendar(stored, year, users))
}

func (s *Server) deleteCalendar(c *gin.Context, stored scheduler.Calendar) error {
	if err := s.Scheduler.DeleteCalendar(c.Request.Context(), stored.ID); err != nil {
		return err
	}
	return s.goTo(c, views.CalendarsRoute.To(), phrase.New("“%s” is deleted.", stored.Name))
}
