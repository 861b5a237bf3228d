package handlers

import (
	"cmp"
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

// readCalendarAndPeriod reads a schedule's calendar, start and end, as far as its kind shows their inputs.
func (in *inputs) readCalendarAndPeriod(spec *schedule.Spec) {
	if spec.Kind == schedule.Cron && in.text("schedule.calendar") != "" {
		spec.Calendar, spec.OnDayOff = in.text("schedule.calendar"), schedule.OnDayOff(in.Get("schedule.on_day_off"))
		spec.WorkingDay = in.number("schedule.working_day")
	}
	repeats := spec.Kind == schedule.Cron || spec.Kind == schedule.Rate || spec.Kind == schedule.Delay
	if !repeats || in.text("schedule.start_at")+in.text("schedule.end_at") == "" {
		return
	}
	zone, err := schedule.LoadZone(cmp.Or(in.text("schedule.zone"), "UTC"))
	if err != nil {
		in.wrong.Nest("schedule.zone", err)
		return
	}
	spec.StartAt, spec.EndAt = in.storedOrTyped("start_at", zone), in.storedOrTyped("end_at", zone)
}

// storedOrTyped reads one of a schedule's times. Its input shows neither milliseconds nor which pass
// of a repeated hour, and an untouched one loses neither.
func (in *inputs) storedOrTyped(field string, zone *time.Location) time.Time {
	at := in.time("schedule."+field, zone)
	stored, err := time.Parse(time.RFC3339Nano, in.Get("stored_"+field))
	if err == nil && stored.In(zone).Format(views.InputTime) == at.Format(views.InputTime) {
		return stored
	}
	return at
}

func writeCalendarAndPeriod(values url.Values, spec schedule.Spec) {
	values.Set("schedule.calendar", spec.Calendar)
	values.Set("schedule.on_day_off", string(cmp.Or(spec.OnDayOff, schedule.SkipDayOff)))
	values.Set("schedule.working_day", strconv.Itoa(spec.WorkingDay))
	zone, err := schedule.LoadZone(spec.Zone)
	for field, at := range map[string]time.Time{"start_at": spec.StartAt, "end_at": spec.EndAt} {
		if err == nil && !at.IsZero() {
			values.Set("schedule."+field, at.In(zone).Format(views.InputTime))
			values.Set("stored_"+field, at.Format(time.RFC3339Nano))
		}
	}
}

// giveCalendar has a preview show the due times that its calendar leaves, or say that there is no such calendar.
func (s *Server) giveCalendar(ctx context.Context, preview *views.Preview) error {
	if preview.Schedule == nil || !preview.Schedule.LacksCalendar() {
		return nil
	}
	parsed, err := s.Scheduler.ParseSchedule(ctx, preview.Schedule.Spec())
	if problem.Is(err, problem.Invalid) {
		preview.Refusal = &problem.Error{Kind: problem.Invalid}
		preview.Refusal.Fields.Nest("schedule", err)
		return nil
	}
	preview.Schedule = parsed
	return err
}

// offerCalendars readies the job form's schedule for the choice of a calendar.
func (s *Server) offerCalendars(ctx context.Context, preview *views.Preview) error {
	calendars, err := s.Scheduler.CalendarOutlines(ctx)
	if err != nil {
		return err
	}
	for _, one := range calendars {
		preview.Calendars = append(preview.Calendars, one.Name)
	}
	return s.giveCalendar(ctx, preview)
}
