package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
)

// Calendar says which days are working days. Calls that take one ignore its read-only fields.
type Calendar struct {
	ID               string         `json:"id" readOnly:"true"`
	Name             string         `json:"name" doc:"Unique, ignoring case."`
	WorkingWeek      []string       `json:"working_week" required:"false" doc:"Some of MON to SUN. Monday to Friday if left out."`
	DaysOff          []calendar.Day `json:"days_off" required:"false"`
	ExtraWorkingDays []calendar.Day `json:"extra_working_days" required:"false"`
	KnownUntil       *string        `json:"known_until" required:"false" doc:"The last date for which the lists are complete. With none, the calendar never runs out." example:"2030-12-31"`
	Version          int            `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the calendar has been edited since this version."`
	UpdatedBy        string         `json:"updated_by" readOnly:"true"`
	CreatedAt        Time           `json:"created_at" readOnly:"true"`
	UpdatedAt        Time           `json:"updated_at" readOnly:"true"`

	Events []HolidayEvent `json:"events,omitempty" readOnly:"true" doc:"In the answer to an import: what was made of each event."`
	Notes  []string       `json:"notes,omitempty" readOnly:"true" doc:"In the answer to an import or an edit: what a person should check."`
}

func presentCalendar(c scheduler.Calendar) Calendar {
	presented := Calendar{
		ID: c.ID.String(), Name: c.Name, WorkingWeek: c.WorkingWeek,
		DaysOff: append([]calendar.Day{}, c.DaysOff...), ExtraWorkingDays: append([]calendar.Day{}, c.ExtraWorkingDays...),
		Version: c.Version, UpdatedBy: c.UpdatedBy, CreatedAt: Time{c.CreatedAt}, UpdatedAt: Time{c.UpdatedAt},
	}
	if c.KnownUntil != "" {
		presented.KnownUntil = new(string(c.KnownUntil))
	}
	return presented
}

func (c Calendar) parse() calendar.Definition {
	d := calendar.Definition{Name: c.Name, WorkingWeek: c.WorkingWeek, DaysOff: c.DaysOff, ExtraWorkingDays: c.ExtraWorkingDays}
	if c.KnownUntil != nil {
		d.KnownUntil = calendar.Date(*c.KnownUntil)
	}
	return d
}

// CalendarUser is a job that uses a calendar.
type CalendarUser struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Group   string `json:"group"`
	Enabled bool   `json:"enabled"`
	System  bool   `json:"system"`
}

func (s *server) calendarOperations() {
	const reads, manages = rbac.JobList, rbac.CalendarManage
	serve(s, operation{"listCalendars", "GET /calendars", "List calendars", reads, http.StatusOK}, s.listCalendars)
	serve(s, operation{"createCalendar", "POST /calendars", "Create a calendar", manages, http.StatusCreated}, s.createCalendar)
	serve(s, operation{"getCalendar", "GET /calendars/{id}", "Get a calendar", reads, http.StatusOK}, withID(idOnly(s.getCalendar)))
	serve(s, operation{"updateCalendar", "PUT /calendars/{id}", "Replace a calendar, for due times from now on", manages, http.StatusOK}, withID(s.updateCalendar))
	serveDelete(s, operation{"deleteCalendar", "DELETE /calendars/{id}", "Delete a calendar that no job uses", manages, http.StatusNoContent}, s.Scheduler.DeleteCalendar)
	serve(s, operation{"listCalendarJobs", "GET /calendars/{id}/jobs", "List the jobs that use a calendar", reads, http.StatusOK}, withID(s.listCalendarJobs))
	s.holidayOperations()
}

func (s *server) listCalendars(ctx context.Context, in Paging) (List[Calendar], error) {
	all, err := s.Scheduler.Calendars(ctx)
	if err != nil {
		return List[Calendar]{}, err
	}
	calendars, err := pageOf(all, in)
	return listOf(calendars, presentCalendar), err
}

func (s *server) createCalendar(ctx context.Context, in struct{ Body Calendar }) (Calendar, error) {
	created, err := s.Scheduler.CreateCalendar(ctx, in.Body.parse())
	return presentCalendar(created), err
}

func (s *server) getCalendar(ctx context.Context, id scheduler.ID) (Calendar, error) {
	found, err := s.Scheduler.Calendar(ctx, id)
	return presentCalendar(found), err
}

type calendarEdit struct {
	ByID
	Body Calendar
}

func (s *server) updateCalendar(ctx context.Context, id scheduler.ID, in calendarEdit) (Calendar, error) {
	stored, err := s.Scheduler.Calendar(ctx, id)
	if err != nil {
		return Calendar{}, err
	}
	risk, err := s.Scheduler.RiskOfEdit(ctx, stored, in.Body.parse())
	if err != nil {
		return Calendar{}, err
	}
	updated, err := s.Scheduler.UpdateCalendar(ctx, id, in.Body.Version, in.Body.parse())
	presented := presentCalendar(updated)
	if !risk.IsZero() {
		presented.Notes = []string{risk.String()}
	}
	return presented, err
}

func (s *server) listCalendarJobs(ctx context.Context, id scheduler.ID, in pageOfOne) (List[CalendarUser], error) {
	stored, err := s.Scheduler.Calendar(ctx, id)
	if err != nil {
		return List[CalendarUser]{}, err
	}
	all, err := s.Scheduler.CalendarUsers(ctx, stored)
	if err != nil {
		return List[CalendarUser]{}, err
	}
	users, err := pageOf(all, in.Paging)
	return listOf(users, func(u scheduler.CalendarUser) CalendarUser {
		return CalendarUser{ID: u.ID.String(), Name: u.Name, Group: u.Group, Enabled: u.Enabled, System: u.System}
	}), err
}
