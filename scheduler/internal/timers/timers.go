// Package timers fires jobs with gocron, behind a locker that claims their due times. Jobs that are
// due together share one gocron job, so ten thousand of them cost one wake-up.
//
// A timer is only a prompt. One that fires late or not at all loses nothing: what is due is read
// from SQL, and nodes also look there for what is overdue.
package timers

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Target is a job on a timer.
type Target struct {
	JobID store.ID
	Need  string
	// Sole is set when no other node holds this timer for the job.
	Sole bool
	// FromCode is set when the schedule is that of this node's code, which may not be the stored one.
	FromCode bool
	// Due is the due time to claim. The timer fills it in.
	Due int64

	first int64 // The timer may fire for others before this job's first due time.
	last  int64 // It may also go on after this job's end. It is 0 if the timer ends with the job.
	lead  int64 // How long before the timer the job is due.
}

// Claimer claims the targets' due times. It returns what to do with those it won, or nil for none.
type Claimer func(ctx context.Context, targets []Target) (admit func())

// Timers is the gocron scheduler that fires jobs.
type Timers struct {
	cron  gocron.Scheduler
	clock clockwork.Clock
	claim Claimer

	mu    sync.Mutex
	byKey map[string]*timer
	byJob map[store.ID]*timer
}

type timer struct {
	key      string
	schedule *schedule.Schedule
	clock    clockwork.Clock

	// The rest is guarded by Timers.mu.
	job     gocron.Job
	targets map[store.ID]*Target // Pointers, since even a map of one has room for eight.
	fired   int64                // No due time up to here is claimed again.
	won     []func()
}

// New returns running timers.
func New(clock clockwork.Clock, claim Claimer) (*Timers, error) {
	t := &Timers{clock: clock, claim: claim, byKey: map[string]*timer{}, byJob: map[store.ID]*timer{}}
	cron, err := gocron.NewScheduler(gocron.WithClock(clock), gocron.WithLocation(time.UTC), gocron.WithDistributedLocker(t))
	if err != nil {
		return nil, err
	}
	t.cron = cron
	cron.Start()
	return t, nil
}

// Stop returns once no timer is firing.
func (t *Timers) Stop() error { return t.cron.Shutdown() }

// slot is the grain, in milliseconds, of timers for due times that can fall on any millisecond.
// Those in one slot share a timer at its end, and so a wake-up and a batch.
const slot = 10

// Set puts a job on the timer for its schedule, and takes it off any other. A rate must be anchored.
// A fixed delay gets its timers from SetOnce.
func (t *Timers) Set(target Target, s *schedule.Schedule) error {
	switch spec := s.Spec(); spec.Kind {
	case schedule.Cron:
		return t.join(target, cronKey(s), s)
	case schedule.Once:
		return t.SetOnce(target, spec.At.UnixMilli())
	case schedule.Rate:
		target.first, target.last = ledger.Next(s, 0), ledger.End(s)
		if target.first == store.Never || target.last < t.clock.Now().UnixMilli() {
			t.Remove(target.JobID)
			return nil
		}
		phase := target.first % spec.Every.Milliseconds()
		target.lead = untilSlotEnds(phase)
		phase += target.lead
		ticks, err := schedule.Parse(schedule.Spec{Kind: schedule.Rate, Every: spec.Every})
		if err != nil {
			return err
		}
		return t.join(target, fmt.Sprint("every ", spec.Every, " from ", phase), ticks.StartedAt(time.UnixMilli(phase)))
	default:
		t.Remove(target.JobID)
		return nil
	}
}

// cronKey is alike for cron schedules that have the same due times.
func cronKey(s *schedule.Schedule) string {
	spec := s.Spec()
	key := fmt.Sprint(spec.Dialect, " ", spec.Cron, " ", spec.Zone)
	if spec.Calendar == "" && spec.StartAt.IsZero() && spec.EndAt.IsZero() {
		return key
	}
	return key + " " + store.Digest(fmt.Sprintln(spec.StartAt, spec.EndAt, spec.OnDayOff, spec.WorkingDay, s.WorkingDays()))
}

// SetOnce is Set for one due time.
func (t *Timers) SetOnce(target Target, due int64) error {
	target.lead = untilSlotEnds(due)
	once, err := schedule.Parse(schedule.Spec{Kind: schedule.Once, At: time.UnixMilli(due + target.lead)})
	if err != nil {
		return err
	}
	return t.join(target, fmt.Sprint("at ", due+target.lead), once)
}

func untilSlotEnds(at int64) int64 { return (slot - at%slot) % slot }

// join puts a job on a timer. Schedules with the same key have the same due times.
func (t *Timers) join(target Target, key string, s *schedule.Schedule) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	shared := t.byKey[key]
	if t.byJob[target.JobID] != shared {
		t.remove(target.JobID)
	}
	if shared == nil {
		var err error
		if shared, err = t.start(key, s); shared == nil {
			return err
		}
	}
	shared.targets[target.JobID] = &target
	t.byJob[target.JobID] = shared
	return nil
}

// start is nil for a schedule that has run out.
func (t *Timers) start(key string, s *schedule.Schedule) (*timer, error) {
	now := t.clock.Now().UnixMilli()
	first := ledger.Next(s, now)
	if first == store.Never {
		return nil, nil
	}
	created := &timer{key: key, schedule: s, clock: t.clock, targets: map[store.ID]*Target{}, fired: now}
	// The first time is given, since gocron discards a Next in the same second as its input.
	job, err := t.cron.NewJob(gocron.CronJob(key, true), gocron.NewTask(func() { t.admit(created) }),
		gocron.WithName(key), gocron.WithCronImplementation(created),
		gocron.WithStartAt(gocron.WithStartDateTimePast(time.UnixMilli(first).UTC())), gocron.WithStartAtGrace(time.Hour))
	if err != nil {
		return nil, err
	}
	created.job, t.byKey[key] = job, created
	return created, nil
}

// Remove takes a job off its timer.
func (t *Timers) Remove(id store.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.remove(id)
}

func (t *Timers) remove(id store.ID) {
	shared := t.byJob[id]
	if shared == nil {
		return
	}
	delete(t.byJob, id)
	delete(shared.targets, id)
	if len(shared.targets) == 0 {
		delete(t.byKey, shared.key)
		_ = t.cron.RemoveJob(shared.job.ID()) // gocron may have dropped it already, having run out.
	}
}

// IsValid is part of gocron.Cron. The schedule is already parsed.
func (*timer) IsValid(string, *time.Location, time.Time) error { return nil }

// Next is part of gocron.Cron. After a stall it skips ahead, where gocron would walk.
func (m *timer) Next(after time.Time) time.Time {
	if now := m.clock.Now(); now.Sub(after) > time.Minute {
		after = now.Add(-time.Minute)
	}
	next, _ := m.schedule.Next(after)
	return next
}
