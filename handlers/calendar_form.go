package handlers

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/views"
)

func (s *Server) newCalendar(c *gin.Context) error {
	return s.render(c, views.NewCalendar(views.NewForm(url.Values{"name": {c.Query("name")}, "working_week": calendar.Week[:5]})))
}

// workingWeek is never nil, since no day ticked does not mean the default.
func (in *inputs) workingWeek() []string { return append([]string{}, in.Values["working_week"]...) }

func (s *Server) createCalendar(c *gin.Context) error {
	ctx, in := c.Request.Context(), formOf(c)
	definition := calendar.Definition{Name: in.Get("name"), WorkingWeek: in.workingWeek()}
	startFrom := in.Get(views.StartFromInput)
	if startFrom != "" && startFrom != views.StartFromAFile {
		holidays, err := calendar.Source{Format: calendar.ByCountry, Country: startFrom}.Read(ctx, s.Scheduler.Now())
		if err != nil {
			return s.render(c, views.NewCalendar(s.refused(c, err)))
		}
		definition, _ = definition.With(holidays)
	}
	created, err := s.Scheduler.CreateCalendar(ctx, definition)
	switch {
	case err != nil:
		return s.render(c, views.NewCalendar(s.refused(c, err)))
	case startFrom == views.StartFromAFile:
		return s.goTo(c, views.HolidaysFormRoute.To(created.ID), phrase.New("“%s” is saved.", created.Name))
	case startFrom != "":
		return s.goTo(c, views.CalendarRoute.To(created.ID), phrase.New("“%s” is saved. Check its holidays against the official list.", created.Name))
	}
	return s.goTo(c, views.CalendarRoute.To(created.ID), phrase.New("“%s” is saved.", created.Name))
}

func (s *Server) editCalendar(c *gin.Context, stored scheduler.Calendar) error {
	year, err := yearAsked(c)
	if err != nil {
		return err
	}
	values := url.Values{
		"name": {stored.Name}, "working_week": stored.WorkingWeek, "known_until": {string(stored.KnownUntil)}, "version": {strconv.Itoa(stored.Version)},
	}
	for _, event := range stored.ListedIn(year) {
		values.Set(views.DayNamePrefix+string(event.Dates[0]), event.Name)
		for _, date := range event.Dates {
			if stored.IsException(date) {
				values.Add(views.ExceptionInput, string(date))
			}
		}
	}
	return s.renderCalendarForm(c, views.CalendarEditor{Form: views.NewForm(values), Calendar: stored, Year: year})
}

func (s *Server) renderCalendarForm(c *gin.Context, editor views.CalendarEditor) error {
	users, err := s.Scheduler.CountCalendarUsers(c.Request.Context(), []scheduler.Calendar{editor.Calendar})
	if err != nil {
		return err
	}
	editor.Users = users[editor.Calendar.ID]
	return s.render(c, views.EditCalendar(editor))
}

// updateCalendar asks before an edit that would lose or repeat a run.
func (s *Server) updateCalendar(c *gin.Context, stored scheduler.Calendar) error {
	year, err := yearAsked(c)
	if err != nil {
		return err
	}
	ctx, in, editor := c.Request.Context(), formOf(c), views.CalendarEditor{Calendar: stored, Year: year}
	definition := in.calendarYear(stored.Definition, year)
	editor.Risk, err = s.Scheduler.RiskOfEdit(ctx, stored, definition)
	if err == nil && !editor.Risk.IsZero() && in.Get(views.AcceptRiskInput) != editor.Risk.String() {
		err = problem.New(problem.Conflict, "nothing is saved yet: read the warning above")
	}
	if err == nil {
		stored, err = s.Scheduler.UpdateCalendar(ctx, stored.ID, in.version(), definition)
	}
	if err != nil {
		editor.Form = s.refused(c, err)
		return s.renderCalendarForm(c, editor)
	}
	return s.goTo(c, views.CalendarRoute.To(stored.ID).With("year", year), phrase.New("“%s” is saved.", stored.Name))
}

// calendarYear reads the form for one year of a calendar. A date whose box is as it was stays listed
// as it was, so a holiday on a Saturday is still there if the week comes to have six days.
func (in *inputs) calendarYear(stored calendar.Definition, year int) calendar.Definition {
	d := stored
	d.Name, d.WorkingWeek, d.KnownUntil = in.Get("name"), in.workingWeek(), calendar.Date(in.text("known_until"))
	changes := map[calendar.Class][]calendar.Day{}
	names := map[calendar.Date]string{}
	for _, event := range stored.ListedIn(year) {
		if input := views.DayNamePrefix + string(event.Dates[0]); in.Has(input) {
			event.Name = in.Get(input)
		}
		for _, date := range event.Dates {
			names[date] = event.Name
		}
	}
	for date := range calendar.DatesOf(year) {
		class, _ := stored.Listed(date)
		name := names[date]
		switch ticked := slices.Contains(in.Values[views.ExceptionInput], string(date)); {
		case ticked == stored.IsException(date):
		case !ticked:
			class = calendar.Ignored
		case d.WeekHas(date):
			class, name = calendar.Off, in.Get(views.NewDayNameInput)
		default:
			class, name = calendar.Working, in.Get(views.NewDayNameInput)
		}
		changes[class] = append(changes[class], calendar.Day{Date: date, Name: name})
	}
	for class, days := range changes {
		d.List(class, days...)
	}
	return d
}
