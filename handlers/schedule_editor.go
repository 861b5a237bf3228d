package handlers

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

func (s *Server) previewSchedule(c *gin.Context) error {
	values := c.Request.URL.Query()
	preview := settleSchedule(values)
	if err := s.giveCalendar(c.Request.Context(), &preview); err != nil {
		return err
	}
	if err := s.nameUpstream(c, &preview); err != nil {
		return err
	}
	form := views.NewForm(values)
	if values.Get(views.UpstreamSearchInput) == values.Get(views.UpstreamSearchedInput) {
		return send(c, views.ScheduleUpdate(form, preview))
	}
	choices, err := s.upstreamChoices(c, values)
	if err != nil {
		return err
	}
	return send(c, views.ScheduleUpdate(form, preview), views.UpstreamUpdate(form, choices))
}

// settleSchedule reads the schedule editor's inputs, and brings the side that was not edited last,
// the builder or the expression, into step with the other.
func settleSchedule(values url.Values) views.Preview {
	in := &inputs{Values: values}
	spec := in.scheduleSpec()
	if len(in.wrong) > 0 {
		return views.Preview{Refusal: &problem.Error{Kind: problem.Invalid, Fields: in.wrong}}
	}
	// The zone's input is never empty, so a pasted CRON_TZ= takes its place rather than clash with it.
	namesZone := strings.Contains(spec.Cron, "=")
	if namesZone {
		spec.Zone = ""
	}
	parsed, err := schedule.Parse(spec)
	if err != nil {
		in.wrong.Nest("schedule", err)
		return views.Preview{Refusal: &problem.Error{Kind: problem.Invalid, Fields: in.wrong}}
	}
	if spec.Kind == schedule.Cron && in.Get(views.SourceInput) != views.FromBuilder {
		writeBuilder(values, parsed.Builder())
	}
	if namesZone {
		values.Set("schedule.cron", parsed.Spec().Cron)
		values.Set("schedule.zone", parsed.Spec().Zone)
	}
	return views.Preview{Schedule: parsed, ZoneMoved: namesZone}
}

func (in *inputs) scheduleSpec() schedule.Spec {
	spec := schedule.Spec{Kind: schedule.Kind(in.Get("schedule.kind")), Zone: in.text("schedule.zone")}
	switch spec.Kind {
	case schedule.Cron:
		spec.Dialect = schedule.Dialect(in.Get("schedule.dialect"))
		if in.Get(views.SourceInput) == views.FromBuilder {
			in.build(spec.Dialect)
		}
		spec.Cron = in.Get("schedule.cron")
	case schedule.After:
		spec.Zone, spec.Jobs, spec.When = "", in.upstream(), schedule.Condition(in.Get("schedule.when"))
	case schedule.Once:
		spec.At = in.onceAt(spec.Zone)
	case schedule.Rate, schedule.Delay:
		spec.Every = in.duration("schedule.every")
		if in.text("schedule.initial_delay") != "" {
			spec.InitialDelay = schedule.GivenDelay(in.duration("schedule.initial_delay"))
		}
		fallthrough
	case schedule.Manual:
		// The zone's input is hidden for these kinds, so a slip left in it could not be mended.
		if _, err := schedule.LoadZone(spec.Zone); err != nil {
			spec.Zone = ""
		}
	}
	in.readCalendarAndPeriod(&spec)
	return spec
}

func (in *inputs) onceAt(zoneName string) time.Time {
	zone, err := schedule.LoadZone(cmp.Or(zoneName, "UTC"))
	if err != nil {
		in.wrong.Nest("schedule.zone", err)
		return time.Time{}
	}
	return in.storedOrTyped("at", zone)
}

// build writes the builder's expression into the cron input.
func (in *inputs) build(dialect schedule.Dialect) {
	// Hidden controls may hold anything, so the builder alone judges those that its mode reads.
	number := func(name string) int {
		n, err := strconv.Atoi(in.text(name))
		if err != nil {
			return -1
		}
		return n
	}
	builder := schedule.Builder{
		Mode: schedule.Mode(in.Get("builder.mode")), Interval: number("builder.interval"), Hour: -1,
		Day: number("builder.day"), Nth: number("builder.nth"), Weekday: time.Weekday(number("builder.weekday")),
		Fields: schedule.Fields{
			Second: in.Get("fields.second"), Minute: in.Get("fields.minute"), Hour: in.Get("fields.hour"), Day: in.Get("fields.day"),
			Month: in.Get("fields.month"), Weekday: in.Get("fields.weekday"), Year: in.Get("fields.year"),
		},
	}
	if builder.Mode == schedule.EveryHours {
		builder.Minute = number("builder.minute")
	} else if at, err := time.Parse("15:04", in.text("builder.time")); err == nil {
		builder.Hour, builder.Minute = at.Hour(), at.Minute()
	}
	for _, text := range in.Values["builder.weekdays"] {
		if day, err := strconv.Atoi(text); err == nil {
			builder.Weekdays = append(builder.Weekdays, time.Weekday(day))
		}
	}

	expression, err := builder.Expression(dialect)
	refusal, refused := errors.AsType[*problem.Error](err)
	if !refused {
		in.Set("schedule.cron", expression)
		return
	}
	for _, field := range refusal.Fields {
		switch field.Name {
		case "hour":
			in.wrong.Add("builder.time", "must be a time of day")
		case "dialect":
			in.wrong = append(in.wrong, problem.Field{Name: "schedule.dialect", Message: field.Message})
		default:
			in.wrong = append(in.wrong, problem.Field{Name: "builder." + field.Name, Message: field.Message})
		}
	}
}

// writeSchedule fills the editor's inputs. An empty spec gives the builder's first suggestion.
func writeSchedule(values url.Values, spec schedule.Spec, viewerZone *time.Location) {
	writeBuilder(values, schedule.NewBuilder())
	writeUpstream(values, spec)
	values.Set(views.SourceInput, views.FromCron)
	if spec.Cron == "" {
		values.Set(views.SourceInput, views.FromBuilder)
	}
	values.Set("schedule.kind", string(cmp.Or(spec.Kind, schedule.Cron)))
	values.Set("schedule.zone", cmp.Or(spec.Zone, viewerZone.String()))
	values.Set("schedule.cron", spec.Cron)
	values.Set("schedule.every", duration.Format(cmp.Or(spec.Every, 5*time.Minute)))
	values.Set("schedule.initial_delay", spec.InitialDelayText())

	writeCalendarAndPeriod(values, spec)

	// Leaving out a dialect that the expression implies lets the next one imply another.
	undecided := spec
	undecided.Dialect = ""
	if parsed, err := schedule.Parse(undecided); err != nil || parsed.Spec() != spec {
		values.Set("schedule.dialect", string(spec.Dialect))
	}
	if zone, err := schedule.LoadZone(spec.Zone); err == nil && !spec.At.IsZero() {
		values.Set("schedule.at", spec.At.In(zone).Format(views.InputTime))
		values.Set("stored_at", spec.At.Format(time.RFC3339Nano))
	}
}

func writeBuilder(values url.Values, b schedule.Builder) {
	for name, value := range map[string]any{
		"builder.mode": b.Mode, "builder.interval": b.Interval, "builder.minute": b.Minute,
		"builder.time": fmt.Sprintf("%02d:%02d", b.Hour, b.Minute),
		"builder.day":  b.Day, "builder.nth": b.Nth, "builder.weekday": int(b.Weekday),
		"fields.second": b.Fields.Second, "fields.minute": b.Fields.Minute, "fields.hour": b.Fields.Hour, "fields.day": b.Fields.Day,
		"fields.month": b.Fields.Month, "fields.weekday": b.Fields.Weekday, "fields.year": b.Fields.Year,
	} {
		values.Set(name, fmt.Sprint(value))
	}
	values.Del("builder.weekdays")
	for _, day := range b.Weekdays {
		values.Add("builder.weekdays", strconv.Itoa(int(day)))
	}
}
