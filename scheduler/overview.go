package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Some is the first few of a list, and how long the whole is.
type Some[T any] struct {
	Items []T
	Total int64
}

// Hour is how many due times and manual runs of one hour had each outcome.
type Hour struct {
	Start    time.Time
	Outcomes map[Status]int64
}

// Overview answers "is anything wrong?".
type Overview struct {
	Failing, Missed, HandlerMissing Some[Job]
	PastDeadline                    Some[Job]
	Stuck                           Some[Job] // See Job.StuckBehind.
	Nodes                           []Node
	Hours                           []Hour          // The last 24, oldest first; the last is under way.
	Unfinished                      Some[Execution] // Its items are those that nodes have, oldest first.
	UpNext                          []Job
	Jobs, EnabledJobs               int64
	SettledAhead                    Some[Job] // Those that RewindJobs would bring back.
	Calendars                       []CalendarWarning
}

// Troubled lists the jobs that need attention, each once.
func (o Overview) Troubled() (jobs []Job) {
	for _, j := range slices.Concat(o.Failing.Items, o.HandlerMissing.Items, o.Stuck.Items, o.Missed.Items, o.PastDeadline.Items) {
		if !slices.ContainsFunc(jobs, func(listed Job) bool { return listed.ID == j.ID }) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

const overviewRows = 8

// Overview reads no more history than it shows.
func (s *Scheduler) Overview(ctx context.Context) (Overview, error) {
	var o Overview
	troubles := map[JobState]*Some[Job]{
		StateFailing: &o.Failing, StateMissed: &o.Missed, StatePastDeadline: &o.PastDeadline, StateHandlerMissing: &o.HandlerMissing,
	}
	for state, some := range troubles {
		var err error
		if some.Total, err = s.CountJobs(ctx, JobFilter{State: state}); err != nil {
			return o, err
		}
		if some.Total > 0 {
			list, err := s.Jobs(ctx, JobFilter{State: state, Limit: overviewRows})
			if some.Items = list.Items; err != nil {
				return o, err
			}
		}
	}
	session := s.store.Session(ctx)
	next, err := session.MarksByNextDue(nil, false, overviewRows)
	if err != nil {
		return o, err
	}
	next = slices.DeleteFunc(next, func(m store.Mark) bool { return m.NextDueAt == store.Never })
	if o.UpNext, err = s.jobs(ctx, store.IDsOf(next, func(m store.Mark) ID { return m.JobID })); err != nil {
		return o, err
	}
	view, err := s.directory.View(session)
	if err != nil {
		return o, err
	}
	o.Jobs, o.EnabledJobs = view.Jobs, view.Enabled
	if o.Calendars, err = s.overviewCalendars(ctx, view); err != nil {
		return o, err
	}
	if o.Hours, err = s.hours(session); err != nil {
		return o, err
	}
	if o.Nodes, err = s.Nodes(ctx); err != nil {
		return o, err
	}
	ahead, err := session.JobsSettledPast(aheadOf(s.clock.Millis()))
	if err != nil {
		return o, err
	}
	o.SettledAhead.Total = int64(len(ahead))
	o.SettledAhead.Items, err = s.jobs(ctx, ahead[:min(len(ahead), overviewRows)])
	// While the database stores no executions, reading them may hang too, and the page has to say why.
	if err != nil || s.Health().Stall != nil {
		return o, err
	}
	if o.Stuck, err = s.stuckJobs(ctx, session); err != nil {
		return o, err
	}
	o.Unfinished, err = s.readerFor(ctx).unfinished(session)
	return o, err
}

func (s *Scheduler) stuckJobs(ctx context.Context, session *store.Session) (some Some[Job], err error) {
	blocks, err := session.Blocks(s.clock.Millis())
	if err != nil {
		return some, err
	}
	some.Total = int64(len(blocks))
	some.Items, err = s.jobs(ctx, store.IDsOf(blocks[:min(len(blocks), overviewRows)], func(b store.Block) ID { return b.JobID }))
	return some, err
}

func (s *Scheduler) hours(session *store.Session) ([]Hour, error) {
	hours := make([]Hour, 24)
	first := s.firstChartedHour()
	for i := range hours {
		hours[i] = Hour{Start: first.Add(time.Duration(i) * time.Hour), Outcomes: map[Status]int64{}}
	}
	tallies, err := session.Tallies(first.UnixMilli())
	for _, tally := range tallies {
		if i := int(instant(tally.HourAt).Sub(first) / time.Hour); i < len(hours) {
			hours[i].Outcomes[tally.Status] = max(tally.Total, 0) // The first release tallied a whole range in its first hour.
		}
	}
	return hours, err
}

func (r *reader) unfinished(session *store.Session) (some Some[Execution], err error) {
	if some.Total, err = session.CountUnfinished(); err != nil {
		return some, err
	}
	ids, err := session.OldestTaken(overviewRows)
	if err != nil {
		return some, err
	}
	rows, err := session.Executions(ids...)
	if err != nil {
		return some, err
	}
	some.Items, err = r.executions(rows)
	return some, err
}
