package scheduler_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// tick is the spacing of the times that can be due in a life. Changes come five seconds before one,
// so that a minute often has both, and no change comes while a due time can still be claimed.
const (
	tick = 30 * time.Second
	lead = 5 * time.Second
)

// rhythm is a schedule, and the model's own idea of when it is due.
type rhythm struct {
	spec  schedule.Spec
	isDue func(at, enabledAt time.Time) bool
}

var rhythms = []rhythm{
	{cron("0 * * * * *", ""), func(at, _ time.Time) bool { return at.Second() == 0 }},
	{cron("30 */2 * * * *", ""), func(at, _ time.Time) bool { return at.Second() == 30 && at.Minute()%2 == 0 }},
	{schedule.Spec{Kind: schedule.Rate, Every: 3 * tick, InitialDelay: lead}, func(at, enabledAt time.Time) bool {
		return at.Sub(enabledAt)%(3*tick) == lead
	}},
}

// life does random things to one job, and keeps a model of what is true of each tick.
type life struct {
	*warp
	admin, worker node // The worker is zero during an outage.
	job           scheduler.Job

	rhythm    rhythm
	enabledAt time.Time
	off       scheduler.Verdict // Why the job does not run now, or empty.
	truth     map[time.Time]scheduler.Verdict
	passedUp  map[time.Time]bool // The ticks at which a cron job would have been due, had it been enabled.
	runLater  map[time.Time]scheduler.ID
}

func (l *life) isUp() bool { return l.worker.Scheduler != nil }

func (l *life) foresee(at time.Time) {
	isDue := l.rhythm.isDue(at, l.enabledAt)
	switch {
	case l.off != "":
		l.truth[at], l.passedUp[at] = l.off, isDue && l.rhythm.spec.Kind == schedule.Cron
	case isDue:
		l.truth[at] = scheduler.Pending
	default:
		l.truth[at] = scheduler.NotDue
	}
}

func (l *life) passTick() {
	at := l.Now().UTC().Add(lead)
	if l.foresee(at); l.isUp() && l.truth[at] == scheduler.Pending {
		ran := len(l.admin.with(l.job.ID, scheduler.Success))
		l.past(at)
		l.admin.awaitCount(l.job.ID, scheduler.Success, ran+1)
		l.truth[at] = scheduler.Ran
	}
	l.to(at.Add(tick - lead))
}

func (l *life) become(from, to scheduler.Verdict) {
	for at, verdict := range l.truth {
		if verdict == from {
			l.truth[at] = to
		}
	}
}

func (l *life) flipSwitch() {
	var err error
	switch l.off {
	case "":
		l.admin.disable(l.job.ID)
		l.become(scheduler.Pending, scheduler.WasMissed)
		l.off = scheduler.WasDisabled
	case scheduler.WasDeleted:
		_, err = l.admin.UndeleteJob(l.ctx, l.job.ID, "")
		l.off = scheduler.WasDisabled
	default:
		_, err = l.admin.EnableJob(l.ctx, l.job.ID)
		l.off, l.enabledAt = "", l.Now()
	}
	l.ok(err)
}

func (l *life) flipNode() {
	if l.isUp() {
		l.worker.stop()
		l.worker = node{}
		return
	}
	l.worker = l.start(noop)
	l.eventually("what was missed is recorded", func() bool { return l.off != "" || l.admin.job(l.job.ID).NextDueAt.After(l.Now()) })
	l.become(scheduler.Pending, scheduler.WasMissed)
}

func (l *life) act(random *rand.Rand) {
	switch choice := random.IntN(20); {
	case choice < 3 || choice < 9 && l.off != "":
		l.flipSwitch()
	case choice < 9 || l.off == scheduler.WasDeleted:
	case choice < 11:
		l.flipNode()
	case choice < 13:
		if next := rhythms[random.IntN(len(rhythms))]; next.spec != l.rhythm.spec {
			_, err := l.admin.UpdateJob(l.ctx, l.job.ID, 0, define("job", "noop", next.spec))
			l.ok(err)
			l.rhythm, l.enabledAt = next, l.Now()
			l.become(scheduler.Pending, scheduler.WasMissed)
		}
	case choice < 14:
		l.ok(l.admin.DeleteJob(l.ctx, l.job.ID))
		l.off = scheduler.WasDeleted
		l.become(scheduler.Pending, scheduler.WasMissed)
	case choice < 15:
		_, err := l.admin.ClearExecutions(l.ctx, scheduler.ExecutionFilter{JobID: l.job.ID, Status: scheduler.Success})
		l.ok(err)
		l.become(scheduler.Ran, scheduler.Expired)
		clear(l.runLater)
	case l.isUp():
		l.runLatestMissed()
	}
}

func (l *life) runLatestMissed() {
	var latest time.Time
	for at, verdict := range l.truth {
		if verdict == scheduler.WasMissed && at.After(latest) {
			latest = at
		}
	}
	if seen := l.runLater[latest]; !latest.IsZero() {
		e, err := l.worker.RunDueTime(l.ctx, l.job.ID, latest, &seen)
		l.ok(err)
		l.runLater[latest] = l.admin.outcome(e.ID).ID
		_, err = l.worker.RunDueTime(l.ctx, l.job.ID, latest, &seen)
		l.refused(err, problem.Conflict, "ada has run it for that time meanwhile")
	}
}

// foreseePause pauses the job for four ticks, and models those and the ones that follow.
func (l *life) foreseePause() {
	for l.off != "" {
		l.flipSwitch()
	}
	until := l.Now().UTC().Add(4*tick + time.Millisecond)
	_, err := l.admin.DisableJob(l.ctx, l.job.ID, scheduler.Pause{Until: until})
	l.ok(err)
	l.become(scheduler.Pending, scheduler.WasMissed)
	l.off = scheduler.WasDisabled
	for i := range 12 {
		at := l.Now().UTC().Add(lead + time.Duration(i)*tick)
		if at.After(until) {
			l.off, l.enabledAt = "", until.Add(-time.Millisecond)
		}
		l.foresee(at)
	}
}

// check wants the answer to be true, and to leave out nothing that matters more. A time on the minute stands for two ticks.
func (l *life) check(at time.Time) {
	ticks := []time.Time{at}
	if at.Second() == 0 && l.truth[at.Add(tick)] != "" {
		ticks = append(ticks, at.Add(tick))
	} else if at.Second() == 0 {
		return
	}
	found, err := l.admin.Explain(l.ctx, l.job.ID, at)
	l.ok(err)
	isTrue := false
	for _, each := range ticks {
		truth := l.truth[each]
		isTrue = isTrue || truth == found.Verdict && (found.DueAt.IsZero() || found.DueAt.Equal(each))
		hasRow := truth == scheduler.Ran || truth == scheduler.WasMissed
		wasDue := hasRow || truth == scheduler.Pending || truth == scheduler.Expired || l.passedUp[each]
		if hasRow && found.Execution == nil || wasDue && found.Verdict == scheduler.NotDue {
			l.Errorf("%v is %s, which leaves out that %v was %s", at, found.Verdict, each, truth)
		}
	}
	// A change five seconds before the next minute belongs to this one too.
	if next := l.truth[at.Add(2*tick)]; len(ticks) == 2 && found.Verdict == next && !found.Since.Before(at) && found.DueAt.IsZero() {
		isTrue = true
	}
	if !isTrue {
		l.Errorf("%v is %+v, and was %s", at, found, l.truth[at])
	}
	for _, neighbour := range []time.Time{found.Previous, found.Next} {
		if truth := l.truth[neighbour]; truth == scheduler.NotDue || truth == scheduler.WasDisabled || truth == scheduler.WasDeleted {
			l.Errorf("%v names %v as a due time, which was %s", at, neighbour, truth)
		}
	}
	var later scheduler.ID
	if found.RunLater != nil {
		later = found.RunLater.ID
	}
	same(l.cluster, fmt.Sprint("the later run of ", at), later, l.runLater[found.DueAt])
}

func TestExplanationsAgreeWithAModelOfTheHistory(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 14))
			l := &life{
				warp: newWarp(t, "2030-01-01 12:00:25"), rhythm: rhythms[seed%3], off: scheduler.WasDisabled,
				truth:    map[time.Time]scheduler.Verdict{utc("2030-01-01 11:59:30"): scheduler.NotCreated},
				passedUp: map[time.Time]bool{}, runLater: map[time.Time]scheduler.ID{},
			}
			l.admin = l.idle(scheduler.Config{Clock: l.warp}, noop)
			l.job = l.admin.create(define("job", "noop", l.rhythm.spec))
			for range 50 {
				l.act(random)
				l.passTick()
			}
			if seed%2 == 0 {
				l.foreseePause()
			}
			for at := range l.truth {
				l.check(at)
			}
		})
	}
}

func TestExplainingAFixedDelay(t *testing.T) {
	w := newWarp(t, "2030-01-01 12:00:00")
	admin := w.idle(scheduler.Config{Clock: w}, noop)
	j := admin.enabled(define("job", "noop", schedule.Spec{Kind: schedule.Delay, Every: 10 * time.Minute}))
	explains := func(want map[string]scheduler.Verdict) {
		t.Helper()
		for at, verdict := range want {
			found, err := admin.Explain(w.ctx, j.ID, utc("2030-01-01 "+at))
			w.ok(err)
			same(w.cluster, "the verdict at "+at, found.Verdict, verdict)
		}
	}
	w.to(utc("2030-01-01 12:11:40"))
	explains(map[string]scheduler.Verdict{
		"12:05:00": scheduler.NotDue, "12:10:00": scheduler.Pending, "12:11:00": scheduler.Pending, "13:00:00": scheduler.Undecided,
	})
	late := w.start(noop).awaitCount(j.ID, scheduler.Success, 1)[0]
	same(w.cluster, "lateness", late.StartedAt.Sub(late.ScheduledAt), 100*time.Second)
	explains(map[string]scheduler.Verdict{
		"12:10:00": scheduler.Ran, "12:11:00": scheduler.Ran, "12:12:00": scheduler.NotDue, "12:21:00": scheduler.Pending, "12:31:00": scheduler.Undecided,
	})
	w.ok(admin.DeleteExecution(w.ctx, late.ID))
	explains(map[string]scheduler.Verdict{"12:05:00": scheduler.NotDue, "12:10:00": scheduler.Expired})
}
