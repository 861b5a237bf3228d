package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// JobState is the one word that says most about a job.
type JobState string

// The states. A job has the first that fits.
const (
	StateDeleted        JobState = "deleted"
	StateDisabled       JobState = "disabled"
	StateHandlerMissing JobState = "handler_missing"
	StateFailing        JobState = "failing"       // It has failed, and not succeeded since.
	StateMissed         JobState = "missed"        // It has missed a due time, and not succeeded since.
	StatePastDeadline   JobState = "past_deadline" // It had not succeeded by its deadline, and has not since.
	StateFinished       JobState = "finished"      // Its schedule has run out.
	StateEnabled        JobState = "enabled"
)

// Job is a stored job.
type Job struct {
	Definition
	ID      ID
	Version int // Grows with each edit. UpdateJob takes it back.
	// LastChange is the number of its latest version, which enabling and disabling make too.
	LastChange int
	Enabled    bool
	System     bool
	State      JobState
	// RootID is the root of the workflow that the job is in, which may be the job itself, or 0 if it is in none.
	RootID ID
	// Newer is set if a newer version of Belfry stored the job, and says what this one cannot read.
	// The job is then read-only, and its Definition has only the parts that are known.
	Newer error
	// InCode is a system job as its code has it, if a person has changed its retry settings.
	InCode *Definition
	// HandlerMissing is set when no live node can run the job, even if it is disabled.
	HandlerMissing bool
	// NoMatchingNode is set with HandlerMissing, if that is because no live node has the job's labels.
	NoMatchingNode bool
	// OnWorkers is set when only workers have its handler.
	OnWorkers bool
	// Refusal says why, if a node has the handler and its own settings do not let it run the job.
	Refusal string
	// SettledAheadUntil is set when a clock that was ahead has settled due times up to then. See RewindJob.
	SettledAheadUntil time.Time
	Secrets           []string           // The names of the params that hold secrets.
	Times             *schedule.Schedule // The schedule, anchored as it fires. It has no due times if Newer is set.
	// NextDueAt is zero for a job with none, which includes a fixed delay while it runs.
	NextDueAt  time.Time
	Unfinished []ID // Its unfinished executions, but for those that wait for its lock.
	Backlog    Backlog
	// TroubleID is the execution with which failing or missing began, unless it has been deleted. TroubleSince is when.
	TroubleID    ID
	TroubleSince time.Time
	// StuckBehind is the unfinished execution that keeps having its due times skipped, and StuckSince is when that started.
	StuckBehind ID
	StuckSince  time.Time

	DisabledBy, DisabledReason string // Empty for a job that was never enabled, unless it came without its secrets.
	DisabledUntil              time.Time
	CreatedAt, UpdatedAt       time.Time
}

// Job returns a job that is not deleted.
func (s *Scheduler) Job(ctx context.Context, id ID) (Job, error) {
	found, err := s.JobOrDeleted(ctx, id)
	if err == nil && found.State == StateDeleted {
		return Job{}, noSuchJob(id)
	}
	return found, err
}

// JobOrDeleted returns a job even if it is deleted.
func (s *Scheduler) JobOrDeleted(ctx context.Context, id ID) (Job, error) {
	if err := requireJob(s.store.Session(ctx), id, noSuchJob(id)); err != nil {
		return Job{}, err
	}
	return s.VisibleJob(ctx, id)
}

// VisibleJob is JobOrDeleted for a job that a request only refers to, and so need not reach.
func (s *Scheduler) VisibleJob(ctx context.Context, id ID) (Job, error) {
	jobs, err := s.jobs(ctx, []ID{id})
	if err != nil {
		return Job{}, err
	}
	if len(jobs) == 0 {
		return Job{}, noSuchJob(id)
	}
	return jobs[0], nil
}

// jobs reads those of the jobs that the caller may see, in the given order.
func (s *Scheduler) jobs(ctx context.Context, ids []ID) (jobs []Job, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	session := s.store.Session(ctx)
	rows, err := session.Jobs(ids...)
	if err != nil {
		return nil, err
	}
	rows = keepVisible(session.Authority(), rows, func(row store.Job) string { return row.Group })
	marks, err := session.Marks(ids...)
	if err != nil {
		return nil, err
	}
	unfinished, err := session.ActiveRowsOf(ids...)
	if err != nil {
		return nil, err
	}
	incidents, err := session.OpenIncidents(ids...)
	if err != nil {
		return nil, err
	}
	runners, err := s.runnersOf(session, ids...)
	if err != nil {
		return nil, err
	}
	rowOf, markOf := byJob(rows, func(j store.Job) ID { return j.ID }), byJob(marks, func(m store.Mark) ID { return m.JobID })
	unfinishedOf := byJob(unfinished, func(a store.QueueRow) ID { return a.JobID })
	incidentsOf := byJob(incidents, func(i store.Incident) ID { return i.JobID })
	reader := s.readerFor(ctx)
	for _, id := range ids {
		for _, row := range rowOf[id] {
			mark := markOf[id][0]
			j, err := reader.job(&row, mark)
			if err != nil {
				return nil, err
			}
			j.HandlerMissing = len(withLabels(runners.of(id, row.Need()), j.Labels)) == 0
			j.OnWorkers = runners.workers.Knows(row.Need())
			if j.HandlerMissing && !j.OnWorkers {
				j.NoMatchingNode = runners.noneMatches(j.Labels)
				j.Refusal = reader.in(row.Group).text(row.Handler, row.Params, runners.refusal(id, j.Labels))
			}
			if mark.LastDueAt > aheadOf(s.clock.Millis()) && row.DeletedIn == 0 {
				j.SettledAheadUntil = instant(mark.LastDueAt)
			}
			j.Unfinished = store.IDsOf(unfinishedOf[id], func(a store.QueueRow) ID { return a.ExecutionID })
			j.judge(&row, mark, incidentsOf[id])
			jobs = append(jobs, j)
		}
	}
	if err := hideRoots(session, jobs); err != nil {
		return nil, err
	}
	if err := s.describeSteps(ctx, jobs); err != nil {
		return nil, err
	}
	if err := noteBacklogs(session, jobs, unfinished); err != nil {
		return nil, err
	}
	return jobs, s.noteTroubles(session, jobs)
}

func anyCan(members []member, need string) bool {
	return slices.ContainsFunc(members, func(m member) bool { return m.Alive && m.Can(need) })
}

func (r *reader) job(row *store.Job, mark store.Mark) (Job, error) {
	read, err := r.in(row.Group).show(row.Definition)
	if err != nil {
		return Job{}, err
	}
	anchorAt := row.AnchorAt
	if !row.Enabled {
		anchorAt = r.clock.Millis()
	}
	spec := row.Schedule
	if read.newer != nil {
		spec = `{"kind":"manual"}` // Times worked out from a part of the job could be wrong.
	}
	times, err := r.schedules.Parse(spec, anchorAt)
	return Job{
		Definition: read.Definition, Newer: read.newer, InCode: read.inCode,
		ID: row.ID, Version: row.Version, LastChange: row.LastChange, Enabled: row.Enabled, System: row.System(), RootID: row.RootID,
		Secrets: r.secretNames(row), Times: times, NextDueAt: instant(mark.NextDueAt),
		DisabledBy: row.DisabledBy, DisabledReason: row.DisabledReason, DisabledUntil: instant(row.DisabledUntil),
		CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}, err
}

// An open incident of these causes gives its job a state. Of several, the one that is last in troublesByWeight shows.
var (
	troubleStates    = map[store.Cause]JobState{store.CauseDeadline: StatePastDeadline, store.CauseMissed: StateMissed, store.CauseFailed: StateFailing}
	troublesByWeight = []JobState{StatePastDeadline, StateMissed, StateFailing}
)

func (j *Job) judge(row *store.Job, mark store.Mark, incidents []store.Incident) {
	trouble := StateEnabled
	for _, incident := range incidents {
		state := troubleStates[incident.Cause]
		if slices.Index(troublesByWeight, state) > slices.Index(troublesByWeight, trouble) {
			trouble, j.TroubleID, j.TroubleSince = state, incident.ExecutionID, instant(incident.OpenedAt)
		}
	}
	runsOut := j.Schedule.Kind == schedule.Cron || j.Schedule.Kind == schedule.Once || !j.Schedule.EndAt.IsZero()
	if j.Times.LacksCalendar() || j.Schedule.Kind == schedule.Delay && len(j.Unfinished) > 0 {
		runsOut = false // Its next due time is only unknown.
	}
	switch {
	case row.DeletedIn != 0:
		j.State = StateDeleted
	case !j.Enabled:
		j.State = StateDisabled
	case j.HandlerMissing:
		j.State = StateHandlerMissing
	case trouble == StateEnabled && runsOut && mark.NextDueAt == store.Never && mark.CatchUpAt == 0:
		j.State = StateFinished
	default:
		j.State = trouble
	}
}
