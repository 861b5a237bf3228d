package views

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/belfry/belfry/internal/base/phrase"
)

// InputTime is the layout of a datetime-local input.
const InputTime = "2006-01-02T15:04:05"

const day = 24 * time.Hour

func local(ctx context.Context, at time.Time) time.Time { return at.In(ViewerOf(ctx).Zone) }

// absolute gives a time in the viewer's zone, named.
func absolute(ctx context.Context, at time.Time) string { return zoned(local(ctx, at)) }

// zoned names the zone by its offset, because abbreviations are ambiguous: CST is both Chicago and Shanghai.
func zoned(at time.Time) string { return at.Format(time.DateTime) + " " + offsetName(at) }

func offsetName(at time.Time) string {
	_, seconds := at.Zone()
	switch {
	case seconds == 0:
		return "UTC"
	case seconds%3600 == 0:
		return fmt.Sprintf("UTC%+d", seconds/3600)
	}
	return "UTC" + at.Format("-07:00")
}

// relative gives a time as "5 min ago" or "in 2 h".
func relative(ctx context.Context, at time.Time) string {
	away := at.Sub(ViewerOf(ctx).Now)
	switch {
	case away.Abs() < time.Second:
		return t(ctx, "just now")
	case away < 0:
		return t(ctx, "%s ago", roughly(-away))
	}
	return t(ctx, "in %s", roughly(away))
}

func roughly(d time.Duration) phrase.Phrase {
	switch {
	case d < time.Minute:
		return phrase.New("%d s", d/time.Second)
	case d < time.Hour:
		return phrase.New("%d min", d/time.Minute)
	case d < 2*day:
		return phrase.New("%d h", d.Round(time.Hour)/time.Hour)
	}
	return phrase.New("%d days", d.Round(day)/day)
}

// span gives how long something took, to two units at most.
func span(ctx context.Context, d time.Duration) string {
	switch {
	case d < time.Second:
		return t(ctx, "%d ms", max(d.Milliseconds(), 0))
	case d < time.Minute:
		return t(ctx, "%s s", strconv.FormatFloat(float64(d.Milliseconds()/100)/10, 'f', -1, 64))
	case d < time.Hour:
		return t(ctx, "%d min %d s", d/time.Minute, d%time.Minute/time.Second)
	}
	return t(ctx, "%d h %d min", d/time.Hour, d%time.Hour/time.Minute)
}

// number groups thousands.
func number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

func weekday(ctx context.Context, day time.Weekday) string {
	return say(ctx, [...]phrase.Phrase{
		phrase.New("Sun"), phrase.New("Mon"), phrase.New("Tue"), phrase.New("Wed"),
		phrase.New("Thu"), phrase.New("Fri"), phrase.New("Sat"),
	}[day])
}
