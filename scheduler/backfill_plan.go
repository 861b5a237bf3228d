package scheduler

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Which says which due times of its period a backfill runs.
type Which string

// The choices.
const (
	WhichMissing      Which = "missing"      // Those whose handler was never called.
	WhichUnsuccessful Which = "unsuccessful" // Those, and the ones that failed or were cancelled.
	WhichAll          Which = "all"
)

// The limits on a backfill.
const (
	BackfillLimit         = 100_000 // The due times of its period.
	BackfillParallelLimit = 100
)

// BackfillRequest asks for a backfill.
type BackfillRequest struct {
	From, To time.Time // Both are included. The part that is still to come is left out.
	Which    Which     // WhichMissing, if it is empty.
	// Parallel is how many may be unfinished at once, from 1. A job that does not allow overlap has one.
	Parallel int
}

func (r *BackfillRequest) validate(now time.Time) error {
	var wrong problem.Fields
	switch {
	case r.From.IsZero():
		wrong.Add("from", "needs a date and a time")
	case r.From.UnixMilli() <= 0:
		wrong.Add("from", "must be in 1970 or later")
	case r.From.After(now):
		wrong.Add("from", "is still to come, and a backfill runs only past due times")
	}
	switch {
	case r.To.IsZero():
		wrong.Add("to", "needs a date and a time")
	case r.To.Before(r.From):
		wrong.Add("to", "must be later than the start of the range")
	case r.To.After(now):
		r.To = now
	}
	r.Which = typed.Choice(&wrong, "which", r.Which, WhichMissing, WhichMissing, WhichUnsuccessful, WhichAll)
	if r.Parallel < 1 || r.Parallel > BackfillParallelLimit {
		wrong.Add("parallel", "must be from %d to %d", 1, BackfillParallelLimit)
	}
	return wrong.Err()
}

// CanBackfill reports whether a kind of schedule says when past due times were.
func CanBackfill(kind schedule.Kind) bool {
	return kind == schedule.Cron || kind == schedule.Rate || kind == schedule.Once
}

// backfillPlan is a backfill that has not been stored, with what it was worked out from.
type backfillPlan struct {
	store.Backfill
	times    []int64
	inPeriod int

	job     *store.Job
	past    []pastSchedule
	earlier []store.Backfill // The job's others that meet the period.
}

// pastSchedule is a job's schedule from one of its versions to the next.
type pastSchedule struct {
	store.JobVersion
	times *schedule.Schedule // Nil while the job was disabled.
}

func (s *Scheduler) planBackfill(session *store.Session, jobID ID, request BackfillRequest) (*backfillPlan, error) {
	row, err := liveJobRow(session, jobID)
	if err != nil {
		return nil, err
	}
	j, err := s.node.Catalog.Read(row)
	if err != nil {
		return nil, err
	}
	if !CanBackfill(j.Schedule.Spec().Kind) {
		return nil, problem.New(problem.Invalid, "only a cron, fixed-rate or once schedule has past due times to backfill")
	}
	if err := request.validate(s.Now()); err != nil {
		return nil, err
	}
	spec, err := json.Marshal(j.Schedule.Spec())
	if err != nil {
		return nil, err
	}
	p := &backfillPlan{job: row, Backfill: store.Backfill{
		JobID: jobID, FromAt: request.From.UnixMilli(), ToAt: request.To.UnixMilli(), Which: string(request.Which), AtOnce: request.Parallel,
		Schedule: store.Digest(string(spec)),
	}}
	if p.past, err = s.pastSchedules(session, jobID); err != nil {
		return nil, err
	}
	if err := p.listTimes(j.Schedule); err != nil {
		return nil, err
	}
	if p.earlier, err = session.BackfillsAcross(jobID, p.FromAt, p.ToAt); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(p.earlier, func(b store.Backfill) bool { return b.FinishedAt == 0 && b.CancelledAt == 0 }); i >= 0 {
		return nil, overlapsBackfill(&p.earlier[i])
	}
	if request.Which != WhichAll {
		err = p.dropTimesThatRan(session)
	}
	p.Total = len(p.times)
	return p, err
}

func (s *Scheduler) pastSchedules(session *store.Session, jobID ID) ([]pastSchedule, error) {
	versions, err := session.JobVersionsBetween(jobID, 0, store.Never)
	if err != nil {
		return nil, err
	}
	past := make([]pastSchedule, len(versions))
	for i, version := range versions {
		past[i].JobVersion = version
		if version.Enabled {
			if past[i].times, err = s.schedules.Parse(version.Definition.Schedule, version.AnchorAt); err != nil {
				return nil, err
			}
		}
	}
	return past, nil
}

// stretch is a part of a period in which due times follow one schedule.
type stretch struct {
	times          *schedule.Schedule
	after, through int64
}

// listTimes gives the period its due times under the job's present schedule.
func (p *backfillPlan) listTimes(present *schedule.Schedule) error {
	stretches := []stretch{{present, p.FromAt - 1, p.ToAt}}
	if present.Spec().Kind == schedule.Rate {
		stretches = p.stretchesOfRate(present)
	}
	var count int64
	for _, in := range stretches {
		count += in.times.Count(time.UnixMilli(in.after), time.UnixMilli(in.through))
	}
	if count > BackfillLimit {
		return problem.InField(problem.Invalid, "to", "makes the period too long: it has %d due times, and a backfill takes at most %d", count, BackfillLimit)
	}
	for _, in := range stretches {
		for due := ledger.Next(in.times, in.after); due <= in.through; due = ledger.Next(in.times, due) {
			p.times = append(p.times, due)
		}
	}
	p.inPeriod = len(p.times)
	return nil
}

// stretchesOfRate follows a fixed rate, which counts afresh each time that it is enabled. Its beat goes on
// through a pause, and its first beat reaches back before the job. If it was never enabled, it counts from 1970.
func (p *backfillPlan) stretchesOfRate(present *schedule.Schedule) (stretches []stretch) {
	var anchors []int64
	for _, version := range p.past {
		if version.Enabled && version.Definition.Schedule == p.job.Schedule {
			anchors = append(anchors, version.AnchorAt)
		}
	}
	anchors = slices.Compact(anchors)
	if len(anchors) == 0 {
		anchors = []int64{0}
	}
	anchors[0] %= present.Spec().Every.Milliseconds()
	after := p.FromAt - 1
	for i, anchor := range anchors {
		through := p.ToAt
		if i+1 < len(anchors) {
			through = min(through, anchors[i+1])
		}
		stretches = append(stretches, stretch{present.StartedAt(time.UnixMilli(anchor)), after, through})
		after = max(after, through)
	}
	return stretches
}

// fate is the best that history knows of a due time.
type fate int8

const (
	noTrace fate = iota
	neverCalled
	unsuccessful
	seenTo // It succeeded, had nothing to do, or is unfinished.
)

func fateOf(trace store.Trace) fate {
	switch {
	case !trace.Status.Finished():
		return seenTo
	case trace.StartedAt == 0:
		return neverCalled
	case trace.Status == Failed || trace.Status == Cancelled:
		return unsuccessful
	}
	return seenTo
}

// dropTimesThatRan also drops those that may have: the ones that the schedule or an earlier backfill
// got to, and of which history has nothing now.
func (p *backfillPlan) dropTimesThatRan(session *store.Session) error {
	fates, backfilled := make([]fate, len(p.times)), make([]bool, len(p.times))
	err := session.EachTrace(p.JobID, p.FromAt, p.ToAt, func(trace store.Trace) {
		first, _ := slices.BinarySearch(p.times, trace.First)
		for i := first; i < len(p.times) && p.times[i] <= trace.Last; i++ {
			fates[i], backfilled[i] = max(fates[i], fateOf(trace)), backfilled[i] || trace.InBackfill()
		}
	})
	wanted := neverCalled
	if Which(p.Which) == WhichUnsuccessful {
		wanted = unsuccessful
	}
	var kept []int64
	for i, due := range p.times {
		forgotten := fates[i] == noTrace && p.wasScheduled(due) || !backfilled[i] && p.wasBackfilled(due, fates[i])
		if fates[i] <= wanted && !forgotten {
			kept = append(kept, due)
		}
	}
	p.times = kept
	return err
}

// wasScheduled reports whether an instant was a due time of the job as it was then.
func (p *backfillPlan) wasScheduled(due int64) bool {
	next, _ := slices.BinarySearchFunc(p.past, due, func(version pastSchedule, at int64) int { return cmp.Compare(version.ChangedAt, at) })
	if next == 0 {
		return false
	}
	then := p.past[next-1]
	return then.times != nil && ledger.Next(then.times, due-1) == due
}

// wasBackfilled reports whether an earlier backfill would have run a due time that had this fate.
func (p *backfillPlan) wasBackfilled(due int64, before fate) bool {
	return slices.ContainsFunc(p.earlier, func(b store.Backfill) bool {
		return b.Schedule == p.Schedule && b.FromAt <= due && due <= b.ReachedAt && (before < unsuccessful || Which(b.Which) != WhichMissing)
	})
}
