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
	Tasks                           []TaskTrouble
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
			some.Items = list.Items
			if err != nil {
				return o, err
			}
		}
	}
	session := s.store.Session(ctx)
	next, err := s.Jobs(ctx, JobFilter{Order: ByNextDue, Limit: overviewRows})
	if err != nil {
		return o, err
	}
	o.UpNext = slices.DeleteFunc(next.Items, func(j Job) bool { return j.NextDueAt.IsZero() })
	view, err := s.visibleJobs(session)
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
	ahead, err := s.jobsSettledAhead(session)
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
	if o.Tasks, err = s.TaskTroubles(ctx); err != nil {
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
	blocks, err = keepJobsIn(session, session.Authority().Visible(), blocks, func(b store.Block) ID { return b.JobID })
	if err != nil {
		return some, err
	}
	some.Total = int64(len(blocks))
	some.Items, err = s.jobs(ctx, store.IDsOf(blocks[:min(len(blocks), overviewRows)], func(b store.Block) ID { return b.JobID }))
	return some, err
}

func (s *Scheduler) hours(session *store.Session) ([]Hour, error) {
	first := s.firstChartedHour()
	tallies, err := session.Tallies(first.UnixMilli())
	if err != nil {
		return nil, err
	}
	ofAll := chartHours(first, 24, tallies)
	among, err := s.among(session, session.Authority().ListHistory)
	switch {
	case err != nil:
		return nil, err
	case among == nil:
		return ofAll, nil
	case s.Health().Stall != nil: // Reading executions may hang.
		return chartHours(first, len(ofAll), nil), nil
	}
	return s.hoursAmong(session, among, ofAll)
}

func chartHours(first time.Time, count int, tallies []store.HourTally) []Hour {
	hours := make([]Hour, count)
	for i := range hours {
		hours[i] = Hour{Start: first.Add(time.Duration(i) * time.Hour), Outcomes: map[Status]int64{}}
	}
	for _, tally := range tallies {
		if i := int(instant(tally.HourAt).Sub(first) / time.Hour); i >= 0 && i < len(hours) {
			hours[i].Outcomes[tally.Status] += max(tally.Total, 0) // The first release tallied a whole range in its first hour.
		}
	}
	return hours
}

func (r *reader) unfinished(session *store.Session) (some Some[Execution], err error) {
	groups := session.Authority().ListHistory
	if some.Total, err = session.CountUnfinished(groups); err != nil {
		return some, err
	}
	ids, err := session.OldestTaken(groups, overviewRows)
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
