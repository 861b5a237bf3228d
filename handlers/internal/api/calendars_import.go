package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/calendar"
)

// HolidayEvent is an event of a holiday file, or a country's holiday.
type HolidayEvent struct {
	Name  string          `json:"name"`
	Dates []calendar.Date `json:"dates"`
	Class calendar.Class  `json:"class" enum:"off,working,ignored"`
	Why   string          `json:"why" doc:"What its class goes by."`
}

// Country is a country, or a region of one, whose public holidays can be added to a calendar.
type Country struct {
	Code string `json:"code" example:"DE-BY"`
	Name string `json:"name"`
}

func (s *server) holidayOperations() {
	serve(s, operation{"listCountries", "GET /calendar-countries", "List the countries whose public holidays are known", rbac.JobList, http.StatusOK}, listCountries)
	serveFile(s, operation{"importHolidays", "POST /calendars/{id}/import", "Add a file's or a country's holidays to a calendar", rbac.CalendarManage, http.StatusOK}, "application/json", s.importHolidays)
	described := s.api.OpenAPI().Paths["/calendars/{id}/import"].Post
	described.RequestBody.Required, described.RequestBody.Description = false, "The file itself, of at most 4 MiB. A country needs none."
	described.Responses["200"].Content["application/json"].Schema = s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Calendar](), true, "")
}

func listCountries(_ context.Context, in Paging) (List[Country], error) {
	countries, err := pageOf(calendar.Countries(), in)
	return listOf(countries, func(c calendar.Country) Country { return Country{c.Code, c.Name.String()} }), err
}

type holidaysQuery struct {
	ByID
	Format  string `query:"format" doc:"ics, holiday-cn or country."`
	Country string `query:"country" doc:"For the format country: a code from GET /calendar-countries."`
	DryRun  bool   `query:"dry_run" doc:"Answer with the calendar as it would be, and change nothing. The answer can be corrected and PUT."`
}

func (s *server) importHolidays(ctx context.Context, in *holidaysQuery, file fileRequest, out io.Writer) error {
	id, err := in.parseID()
	if err != nil {
		return err
	}
	result, err := s.Scheduler.Calendar(ctx, id)
	if err != nil {
		return err
	}
	holidays, err := calendar.Source{Format: in.Format, File: file.body, Country: in.Country}.Read(ctx, s.Scheduler.Now())
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return web.Unreadable(err)
	} else if err != nil {
		return err
	}
	var notes []phrase.Phrase
	if result.Definition, notes, err = s.Scheduler.PreviewHolidays(ctx, result, holidays); err != nil {
		return err
	}
	if !in.DryRun {
		if result, err = s.Scheduler.AddHolidays(ctx, id, holidays, ""); err != nil {
			return err
		}
	}
	presented := presentCalendar(result)
	presented.Notes = each(notes, phrase.Phrase.String)
	presented.Events = each(holidays.Events, func(e calendar.Event) HolidayEvent { return HolidayEvent{e.Name, e.Dates, e.Class, e.Why.String()} })
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(presented)
}
