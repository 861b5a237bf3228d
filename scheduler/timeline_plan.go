package scheduler

import (
	"maps"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/forecast"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// planned is what a timeline reads of its jobs.
type planned struct {
	jobs []forecast.Job

	// These have the other jobs of their workflows too.
	rows      map[ID]*store.Job
	times     map[ID]*schedule.Schedule // It lacks a job that a newer version stored.
	durations map[ID]int64
	lags      map[ID]int64
}

// notExpected is the lag of a step that does not run while all goes well.
const notExpected = -1

func (s *Scheduler) plan(session *store.Session, basis timelineBasis) (*planned, error) {
	p := &planned{rows: map[ID]*store.Job{}, times: map[ID]*schedule.Schedule{}, lags: map[ID]int64{}}
	if err := p.readJobs(session, basis.ids); err != nil {
		return nil, err
	}
	var delays []ID
	for id, row := range p.rows {
		if times, err := s.schedules.Parse(row.Schedule, row.AnchorAt); err == nil {
			p.times[id] = times
			if times.Spec().Kind == schedule.Delay {
				delays = append(delays, id)
			}
		}
	}
	marks, err := session.Marks(delays...)
	if err != nil {
		return nil, err
	}
	if p.durations, err = session.UsualDurations(slices.Collect(maps.Keys(p.rows))); err != nil {
		return nil, err
	}
	nextDueAt := make(map[ID]int64, len(marks))
	for _, mark := range marks {
		nextDueAt[mark.JobID] = mark.NextDueAt
		if mark.NextDueAt == store.Never { // It is running now.
			nextDueAt[mark.JobID] = s.clock.Millis() + p.times[mark.JobID].Spec().Every.Milliseconds()
		}
	}
	for _, id := range basis.ids {
		if j, expected := p.job(id, basis.freezes, basis.period, nextDueAt); expected {
			p.jobs = append(p.jobs, j)
		}
	}
	return p, nil
}

// readJobs reads the jobs, and the rest of their workflows, since a step starts when the jobs before it have ended.
func (p *planned) readJobs(session *store.Session, ids []ID) error {
	rows, err := session.Jobs(ids...)
	if err != nil {
		return err
	}
	for i := range rows {
		p.rows[rows[i].ID] = &rows[i]
	}
	links, err := session.LinksOfWorkflows(store.IDsOf(rows, func(row store.Job) ID { return row.RootID })...)
	if err != nil {
		return err
	}
	links = slices.DeleteFunc(links, func(link store.Link) bool { return p.rows[link.ID] != nil })
	others, err := session.Jobs(store.IDsOf(links, func(link store.Link) ID { return link.ID })...)
	for i := range others {
		p.rows[others[i].ID] = &others[i]
	}
	return err
}

func (p *planned) job(id ID, freezes store.Freezes, period forecast.Span, nextDueAt map[ID]int64) (j forecast.Job, expected bool) {
	lag := p.lag(id)
	if lag == notExpected {
		return j, false
	}
	row := p.rows[id]
	rules, _ := row.Policy.Rules() // What can be read of it is enough for a forecast.
	root := row
	if row.RootID != 0 {
		root = p.rows[row.RootID]
	}
	j = forecast.Job{
		ID: id, Schedule: p.times[root.ID], Lag: lag, NextDueAt: nextDueAt[root.ID], RootDuration: p.durations[root.ID],
		Duration: p.durations[id], Jitter: rules.Jitter, Overlap: Overlap(row.Overlap),
	}
	if root != row && j.Overlap != Allow {
		j.Overlap = Queue // A step is never skipped for overlap.
	}
	for _, held := range slices.Compact([]*store.Job{row, root}) {
		for _, frozen := range freezes.For(held.Need()).Periods(held.Group, period.From, period.To) {
			j.Frozen = append(j.Frozen, forecast.Span{From: frozen.From, To: min(frozen.Until, period.To)})
		}
	}
	return j, true
}

// lag is how long after its workflow's due time a job can start, or notExpected.
func (p *planned) lag(id ID) int64 {
	if lag, known := p.lags[id]; known {
		return lag
	}
	p.lags[id] = notExpected
	times := p.times[id]
	if times == nil || !p.rows[id].Enabled || times.Spec().When == schedule.Failed {
		return notExpected
	}
	var lag int64
	for _, upstream := range workflow.UpstreamIDs(times.Spec()) {
		before := p.lag(upstream)
		if before == notExpected {
			return notExpected
		}
		lag = max(lag, before+p.durations[upstream])
	}
	p.lags[id] = lag
	return lag
}
