package handlers

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/views"
)

func (s *Server) holidaysForm(c *gin.Context, stored scheduler.Calendar) error {
	return s.render(c, views.Holidays(stored, views.NewForm(nil)))
}

func (s *Server) previewHolidays(c *gin.Context, stored scheduler.Calendar) error {
	ctx := c.Request.Context()
	holidays, err := s.readHolidays(c)
	if err != nil {
		return send(c, views.HolidaysRefused(views.InWords(ctx, s.refusal(c, err))))
	}
	after, notes, err := s.Scheduler.PreviewHolidays(ctx, stored, holidays)
	if err != nil {
		return send(c, views.HolidaysRefused(views.InWords(ctx, s.refusal(c, err))))
	}
	encoded, err := json.Marshal(holidays.Events)
	if err != nil {
		return err
	}
	values := url.Values{views.EventsInput: {string(encoded)}}
	if after.KnownUntil != stored.KnownUntil {
		values.Set("known_until", string(after.KnownUntil))
	}
	for i, event := range holidays.Events {
		values.Set(views.ClassInput(i), string(event.Class))
	}
	return send(c, views.HolidayPreview(stored, views.NewForm(values), holidays.Events, notes))
}

func (s *Server) readHolidays(c *gin.Context) (calendar.Holidays, error) {
	// With room for it all in memory, no part goes to a temporary file.
	err := c.Request.ParseMultipartForm(views.PreviewHolidaysRoute.BodyLimit)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return calendar.Holidays{}, calendar.FileTooLarge()
	} else if err != nil {
		return calendar.Holidays{}, web.Unreadable(err)
	}
	in := formOf(c)
	source := calendar.Source{Format: in.Get("format"), Country: in.Get("country")}
	if source.Format != calendar.ByCountry {
		file, _, err := c.Request.FormFile("file")
		if err != nil {
			return calendar.Holidays{}, problem.New(problem.Invalid, "choose a file to import")
		}
		defer file.Close()
		source.File = file
	}
	return source.Read(c.Request.Context(), s.Scheduler.Now())
}

func (s *Server) addHolidays(c *gin.Context, stored scheduler.Calendar) error {
	in := formOf(c)
	var events []calendar.Event
	err := json.Unmarshal([]byte(in.Get(views.EventsInput)), &events)
	if err != nil || len(events) == 0 || slices.ContainsFunc(events, func(e calendar.Event) bool { return len(e.Dates) == 0 }) {
		return problem.New(problem.Invalid, "choose a file to import")
	}
	for i := range events {
		events[i].Class = calendar.Class(in.Get(views.ClassInput(i)))
	}
	_, err = s.Scheduler.AddHolidays(c.Request.Context(), stored.ID, calendar.Holidays{Events: events}, calendar.Date(in.text("known_until")))
	if err != nil {
		return err
	}
	// The present year is shown, unless the events all lie before or after it.
	first, last := events[0].Dates[len(events[0].Dates)-1].Time().Year(), events[len(events)-1].Dates[0].Time().Year()
	year := max(min(viewerOf(c).Now.Year(), max(first, last)), min(first, last))
	return s.goTo(c, views.CalendarRoute.To(stored.ID).With("year", year), phrase.New("The holidays are added to “%s”.", stored.Name))
}
