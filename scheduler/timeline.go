package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/forecast"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Horizon is how far a timeline looks ahead.
type Horizon string

// The horizons.
const (
	ComingDay  Horizon = "day"
	ComingWeek Horizon = "week"
)

// TimelineLimit is the most jobs that one timeline takes in, since each one's history is read.
const TimelineLimit = 5000

// TimelineFilter picks the enabled jobs of a timeline. A zero field does not narrow it.
type TimelineFilter struct {
	Horizon       Horizon // ComingDay by default.
	Search, Group string
	// RunningAt keeps only the rows of the jobs that run in the slice with that time. The load stays that of all.
	RunningAt time.Time
	Limit     int
	Cursor    string
}

// Stretch is from one time until just before another.
type Stretch struct{ From, Until time.Time }

// Timeline is what the schedules will ask for, if each job takes as long as it usually does.
type Timeline struct {
	Stretch
	Slice   time.Duration
	Peaks   []int // For each slice, the most runs at once.
	PileUps []PileUp
	// Rows has the jobs that overlap themselves first, and the rest in the order in which they start.
	Rows            page.Of[TimelineRow]
	RowCount        int
	SelfOverlapping int
	LeftOut         int // How many jobs matched beyond TimelineLimit.
}

// PileUp is a stretch with far more runs at once than usual.
type PileUp struct {
	Stretch
	Peak   int
	PeakAt time.Time
}

// TimelineRow is one job of a timeline.
type TimelineRow struct {
	JobID       ID
	Name, Group string
	Duration    time.Duration // How long it usually takes, or 0 if it has no recent success.
	// These count its due times: all of them, those in a freeze, and those that come while it still runs.
	DueTimes, FrozenDueTimes, Overlaps int64
	Running, Frozen, DaysOff           []Stretch
}

func stretchOf(s forecast.Span) Stretch { return Stretch{instant(s.From), instant(s.To)} }

func stretchesOf(spans []forecast.Span) []Stretch {
	stretches := make([]Stretch, len(spans))
	for i, s := range spans {
		stretches[i] = stretchOf(s)
	}
	return stretches
}

// period begins with the slice that is under way.
func (h Horizon) period(now int64) (period forecast.Span, slice int64) {
	length, sliceLength := 24*time.Hour, 5*time.Minute
	if h == ComingWeek {
		length, sliceLength = 7*24*time.Hour, 30*time.Minute
	}
	slice = sliceLength.Milliseconds()
	from := now - now%slice
	return forecast.Span{From: from, To: from + length.Milliseconds()}, slice
}

// Timeline forecasts the coming day or week.
func (s *Scheduler) Timeline(ctx context.Context, filter TimelineFilter) (Timeline, error) {
	var wrong problem.Fields
	period, slice := typed.Choice(&wrong, "span", filter.Horizon, ComingDay, ComingDay, ComingWeek).period(s.clock.Millis())
	limit, limitErr := pageSize(filter.Limit)
	skipped, cursorErr := decodeCursor[uint32](filter.Cursor)
	if err := cmp.Or(wrong.Err(), limitErr, cursorErr); err != nil {
		return Timeline{}, err
	}
	q, err := s.search(ctx, JobFilter{Search: filter.Search, Group: filter.Group, State: StateEnabled})
	if err != nil {
		return Timeline{}, err
	}
	var ids []ID
	for _, entry := range q.view.ByName {
		if q.matches(entry) {
			ids = append(ids, entry.ID)
		}
	}
	freezes, err := q.session.Freezes()
	if err != nil {
		return Timeline{}, err
	}
	laid, err := s.layOut(q.session, timelineBasis{jobs: q.view, ids: ids[:min(len(ids), TimelineLimit)], period: period, freezes: freezes}, slice)
	if err != nil {
		return Timeline{}, err
	}
	planned, made := laid.planned, laid.forecast

	timeline := Timeline{Stretch: stretchOf(period), Slice: span(slice), Peaks: made.Peaks, LeftOut: max(len(ids)-TimelineLimit, 0)}
	for _, pileUp := range made.PileUps() {
		timeline.PileUps = append(timeline.PileUps, PileUp{stretchOf(pileUp.Span), pileUp.Peak, instant(pileUp.PeakAt)})
	}
	for _, row := range made.Rows {
		if row.Overlaps > 0 {
			timeline.SelfOverlapping++
		}
	}
	shown := rowsToShow(made, planned.jobs, millis(filter.RunningAt))
	timeline.RowCount = len(shown)
	first := min(int(*cmp.Or(skipped, new(uint32))), len(shown))
	if first+limit < len(shown) {
		timeline.Rows.Next = encodeCursor(first + limit)
	}
	for _, i := range shown[first:min(first+limit, len(shown))] {
		timeline.Rows.Items = append(timeline.Rows.Items, planned.row(planned.jobs[i], made.Rows[i], timeline.Stretch))
	}
	return timeline, nil
}

// rowsToShow gives the places of the rows in their order. A job with no due time has a row only if a day off may be why.
func rowsToShow(made forecast.Forecast, jobs []forecast.Job, runningAt int64) (shown []int) {
	slice := forecast.Span{From: runningAt - runningAt%made.Slice}
	slice.To = slice.From + made.Slice
	runsInSlice := func(run forecast.Span) bool { return run.From < slice.To && slice.From < run.To }
	for i, row := range made.Rows {
		hasDaysOff := len(jobs[i].Schedule.DaysOff(instant(made.Period.From), instant(made.Period.To))) > 0
		if runningAt == 0 && (row.DueTimes > 0 || hasDaysOff) || slices.ContainsFunc(row.Running, runsInSlice) {
			shown = append(shown, i)
		}
	}
	start := func(row forecast.Row) int64 {
		if len(row.Running) == 0 {
			return made.Period.To
		}
		return row.Running[0].From
	}
	slices.SortStableFunc(shown, func(i, j int) int {
		a, b := made.Rows[i], made.Rows[j]
		return cmp.Or(cmp.Compare(min(b.Overlaps, 1), min(a.Overlaps, 1)), cmp.Compare(start(a), start(b)))
	})
	return shown
}

func (p *planned) row(j forecast.Job, made forecast.Row, in Stretch) TimelineRow {
	stored := p.rows[j.ID]
	return TimelineRow{
		JobID: j.ID, Name: stored.Name, Group: stored.Group, Duration: span(j.Duration),
		DueTimes: made.DueTimes, FrozenDueTimes: made.Frozen, Overlaps: made.Overlaps,
		Running: stretchesOf(made.Running), Frozen: stretchesOf(j.Frozen), DaysOff: daysOff(j.Schedule, in),
	}
}

func daysOff(times *schedule.Schedule, in Stretch) (days []Stretch) {
	for _, day := range times.DaysOff(in.From, in.Until) {
		days = append(days, Stretch{day.Start.UTC(), day.End.UTC()})
	}
	return days
}
