package handlers

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/text/width"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
	"github.com/belfry/belfry/views"
)

// inputs reads typed values from a form or a query, and gathers what is wrong with them. An empty
// input gives the zero value.
type inputs struct {
	url.Values
	wrong problem.Fields
}

func formOf(c *gin.Context) *inputs { return &inputs{Values: c.Request.PostForm} }

func queryOf(c *gin.Context) *inputs { return &inputs{Values: c.Request.URL.Query()} }

func (in *inputs) text(name string) string { return strings.TrimSpace(in.Get(name)) }

// lines reads an input that has one entry a line.
func (in *inputs) lines(name string) []string {
	return strings.FieldsFunc(in.Get(name), func(r rune) bool { return r == '\r' || r == '\n' })
}

func (in *inputs) checked(name string) bool { return in.Get(name) == "true" }

func (in *inputs) number(name string) int {
	if in.text(name) == "" {
		return 0
	}
	n, err := strconv.Atoi(width.Narrow.String(in.text(name)))
	if err != nil {
		in.wrong.Add(name, "must be a whole number")
	}
	return n
}

func (in *inputs) ids(name string) (ids []scheduler.ID) {
	for text := range strings.FieldsSeq(strings.Join(in.Values[name], " ")) {
		id, err := scheduler.ParseID(text)
		in.wrong.Nest(name, err)
		if err != nil {
			break
		}
		ids = append(ids, id)
	}
	return ids
}

// version gives the one that an edit is saved over. To the services 0 means "whatever is there",
// which a form never does.
func (in *inputs) version() int { return cmp.Or(in.number("replaces"), in.number("version"), -1) }

func (in *inputs) duration(name string) time.Duration {
	if in.text(name) == "" {
		return 0
	}
	d, err := duration.Parse(in.text(name))
	in.wrong.Nest(name, err)
	return d
}

// time reads a datetime-local input, which leaves out seconds that are zero.
func (in *inputs) time(name string, zone *time.Location) time.Time {
	text := in.text(name)
	if text == "" {
		return time.Time{}
	}
	if strings.Count(text, ":") == 1 {
		text += ":00"
	}
	at, err := time.Parse(views.InputTime, text)
	if err != nil {
		in.wrong.Add(name, "must be a date and a time")
		return time.Time{}
	}
	return schedule.OnClock(at, zone)
}

// timeOrDay is time for an input that may also be a date alone, which gives when that day begins and when the next does.
func (in *inputs) timeOrDay(name string, zone *time.Location) (at, nextDay time.Time) {
	if day, err := time.Parse(time.DateOnly, in.text(name)); err == nil {
		return schedule.OnClock(day, zone), schedule.OnClock(day.AddDate(0, 0, 1), zone)
	}
	return in.time(name, zone), time.Time{}
}

// period reads the inputs from and to, of which to is left out. A date with no time stands for that whole day.
func (in *inputs) period(zone *time.Location) (from, to time.Time) {
	from, _ = in.timeOrDay("from", zone)
	to, nextDay := in.timeOrDay("to", zone)
	if !nextDay.IsZero() {
		to = nextDay
	}
	if !from.IsZero() && !to.IsZero() && !to.After(from) {
		in.wrong.Add("to", "must be later than the start of the range")
	}
	return from, to
}
