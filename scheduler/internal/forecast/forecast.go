// Package forecast lays out when jobs will run, from their schedules and their usual durations. It is
// pure. Times and lengths are milliseconds.
//
// It knows overlap policies, jitter and freezes. It does not know pools, retries or how many slots
// the nodes have, so it shows what the schedules ask for.
package forecast

import (
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Span is from one time until just before another.
type Span struct{ From, To int64 }

func (s Span) holds(at int64) bool { return s.From <= at && at < s.To }

// Job is what the forecast needs of a job.
type Job struct {
	ID       store.ID
	Schedule *schedule.Schedule // That of its workflow's root, for a step.
	// Lag is how long after each due time a step's upstream jobs will have ended.
	Lag int64
	// NextDueAt and RootDuration are those of the job that has the schedule. Only a fixed delay needs them.
	NextDueAt, RootDuration int64

	Duration int64
	Jitter   int64
	Overlap  definition.Overlap
	Frozen   []Span
}

// Row is the forecast for one job.
type Row struct {
	Running []Span // Runs that are less than a slice apart are joined.
	// These count due times. Those that are frozen or overlap are among DueTimes.
	DueTimes, Frozen, Overlaps int64
}

// Forecast is that of some jobs for a period, which is cut into slices of equal length.
type Forecast struct {
	Period Span
	Slice  int64
	Rows   []Row // In the order of the jobs.
	Peaks  []int // For each slice, the most runs that are under way in any one second of it.

	leastPileUp int
}

const (
	second = int64(time.Second / time.Millisecond)
	// runsLaidOut bounds the work. It is shared among the jobs, and one that has more due times than
	// its share is spread evenly over each slice instead.
	runsLaidOut = 11_000_000
	// The least share takes in a day of minutes or a week of five-minute steps, and the greatest a week of minutes.
	leastShare, greatestShare = 2_200, 11_000
	// schedulesKept bounds the memory that remembered due times take.
	schedulesKept = 100
)

// Make lays out the jobs' runs. The period is a whole number of slices, and a slice of seconds.
func Make(jobs []Job, period Span, slice int64) Forecast {
	l := &layout{
		period: period, slice: slice, share: min(max(runsLaidOut/int64(max(len(jobs), 1)), leastShare), greatestShare),
		changes: make([]int32, (period.To-period.From)/second+1), spread: make([]float64, (period.To-period.From)/slice),
		dueTimes: map[*schedule.Schedule][]int64{},
	}
	f := Forecast{Period: period, Slice: slice, Rows: make([]Row, len(jobs))}
	for i := range jobs {
		f.Rows[i] = l.add(&jobs[i])
	}
	load := l.load()
	f.Peaks, f.leastPileUp = peaksOf(load, slice), leastPileUp(load)
	return f
}

// layout gathers the load of all the jobs.
type layout struct {
	period       Span
	slice, share int64
	changes      []int32   // For each second, how many more runs are under way than in the one before.
	spread       []float64 // For each slice, the average number of runs of the jobs that are too frequent to lay out.
	dueTimes     map[*schedule.Schedule][]int64
}

func (l *layout) add(j *Job) (row Row) {
	if countDueTimes(j, l.period) > l.share {
		return l.addSpread(j)
	}
	var last Span
	kind := j.Schedule.Spec().Kind
	for _, due := range l.dueTimesOf(j, kind) {
		row.DueTimes++
		start := due + j.Lag + store.JitterAt(j.ID, due, j.Jitter)
		if thaw := thawedAt(j, due); thaw > due {
			row.Frozen++
			if kind != schedule.Once && kind != schedule.Delay {
				continue
			}
			start = max(start, thaw+j.Lag)
		}
		// A policy that skips or cancels acts at the due time, whatever the jitter.
		arrives := start
		if j.Overlap == definition.Forbid || j.Overlap == definition.Replace {
			arrives = due + j.Lag
		}
		if arrives < last.To && kind != schedule.Delay {
			row.Overlaps++
			switch j.Overlap {
			case definition.Forbid:
				continue
			case definition.Queue:
				start = last.To
			case definition.Replace:
				last.To = arrives
			case definition.Allow:
			}
		}
		l.addRun(&row, last)
		last = Span{start, start + max(j.Duration, 1)}
	}
	l.addRun(&row, last)
	return row
}

// addRun counts a run in each second in which it starts or that it fills. So one that ends just as the next starts is not counted with it.
func (l *layout) addRun(row *Row, run Span) {
	if run.From < l.period.From || run.From >= l.period.To {
		return
	}
	run.To = min(run.To, l.period.To)
	first := (run.From - l.period.From) / second
	l.changes[first]++
	l.changes[max((run.To-l.period.From)/second, first+1)]--
	l.join(row, run)
}

func (l *layout) join(row *Row, run Span) {
	if n := len(row.Running); n > 0 && run.From-row.Running[n-1].To < l.slice {
		last := &row.Running[n-1]
		last.From, last.To = min(last.From, run.From), max(last.To, run.To)
		return
	}
	row.Running = append(row.Running, run)
}

func (l *layout) addSpread(j *Job) (row Row) {
	for i := range l.spread {
		from := l.period.From + int64(i)*l.slice
		slice := Span{from, from + l.slice}
		count := countDueTimes(j, slice)
		row.DueTimes += count
		if count == 0 {
			continue
		}
		if middle := from + l.slice/2; thawedAt(j, middle) > middle {
			row.Frozen += count
			continue
		}
		// A slice with one due time says nothing of how far off the next is.
		if count > 1 && count*j.Duration > l.slice {
			row.Overlaps += count - l.slice/j.Duration
		}
		average := float64(count*max(j.Duration, second)) / float64(l.slice)
		if j.Overlap != definition.Allow {
			average = min(average, 1)
		}
		l.spread[i] += average
		l.join(&row, slice)
	}
	return row
}

// load returns how many runs are under way in each second.
func (l *layout) load() []int32 {
	load := make([]int32, len(l.changes)-1)
	var underWay int32
	for at := range load {
		underWay += l.changes[at]
		load[at] = underWay
		if average := l.spread[int64(at)*second/l.slice]; average > 0 {
			load[at] += max(int32(average+0.5), 1)
		}
	}
	return load
}

func peaksOf(load []int32, slice int64) (peaks []int) {
	for seconds := range slices.Chunk(load, int(slice/second)) {
		peaks = append(peaks, int(slices.Max(seconds)))
	}
	return peaks
}

// thawedAt is the first time, from the one given, at which no freeze holds the job.
func thawedAt(j *Job, at int64) int64 {
	for _, freeze := range j.Frozen {
		if freeze.holds(at) {
			return thawedAt(j, freeze.To)
		}
	}
	return at
}

// dueTimesOf works out a schedule once for the many jobs that may have it.
func (l *layout) dueTimesOf(j *Job, kind schedule.Kind) (times []int64) {
	if kind == schedule.Delay {
		cycle, end := delayCycle(j), endOfDelay(j)
		for due := max(j.NextDueAt, l.period.From); due < min(l.period.To, end); due = thawedAt(j, due) + cycle {
			times = append(times, due)
		}
		return times
	}
	times, known := l.dueTimes[j.Schedule]
	if known {
		return times
	}
	for due := ledger.Next(j.Schedule, l.period.From-1); due < l.period.To; due = ledger.Next(j.Schedule, due) {
		times = append(times, due)
	}
	if len(l.dueTimes) >= schedulesKept {
		clear(l.dueTimes)
	}
	l.dueTimes[j.Schedule] = times
	return times
}

func countDueTimes(j *Job, in Span) int64 {
	cycle := delayCycle(j)
	if cycle == 0 {
		return j.Schedule.Count(time.UnixMilli(in.From-1), time.UnixMilli(in.To-1))
	}
	before := func(at int64) int64 { return (max(min(at, endOfDelay(j))-j.NextDueAt, 0) + cycle - 1) / cycle }
	return before(in.To) - before(in.From)
}

// endOfDelay is the first time at which a fixed delay can no longer be due.
func endOfDelay(j *Job) int64 {
	if end := j.Schedule.Spec().EndAt; !end.IsZero() {
		return end.UnixMilli() + 1
	}
	return store.Never
}

// delayCycle is the time from one start of a fixed delay to the next, or 0 for any other schedule.
func delayCycle(j *Job) int64 {
	if spec := j.Schedule.Spec(); spec.Kind == schedule.Delay {
		return spec.Every.Milliseconds() + j.RootDuration
	}
	return 0
}
