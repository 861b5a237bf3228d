package alert_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestOneAlertAnIncidentAndOneRecovery(t *testing.T) {
	n, all, chosen := idle(t, openStores(t)).start(), newHook(t, nil), newHook(t, nil)
	a := n.job("a", "work", func(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = 1, time.Millisecond })
	b, older := n.job("b", "work"), n.job("older", "work")
	n.run(older, "before any channel")
	time.Sleep(5 * time.Millisecond)
	n.add(to(alert.Webhook, all.url))
	n.add(alert.Definition{Settings: alert.Settings{Name: "b", Kind: alert.Webhook, JobIDs: []scheduler.ID{b}}, URL: chosen.url})

	first := n.run(a, "disk full")
	n.run(a, "again")
	all.hears(t, "failed a")
	n.run(a, "and again")
	n.run(older, "")
	recovery := n.run(a, "")
	n.run(a, "")
	all.hears(t, "failed a", "recovered a")
	n.run(b, "no")
	alerts := all.hears(t, "failed a", "recovered a", "failed b")
	chosen.hears(t, "failed b")
	if alerts[0].Detail != "disk full" || alerts[0].Link != portal+"/executions/"+first.String() || alerts[1].Link != portal+"/executions/"+recovery.String() {
		t.Errorf("got %+v", alerts)
	}

	n.ok(n.jobs.DeleteJob(t.Context(), b))
	_, err := n.jobs.UndeleteJob(t.Context(), b, "")
	n.ok(err)
	n.run(b, "a new incident, since deleting ended the last")
	chosen.hears(t, "failed b", "failed b")
}

func TestALongRunAlertsWhileItRunsAndAJobRecoversOnce(t *testing.T) {
	ends := make(chan error)
	waits := job.NewHandler("waits", "", func(ctx context.Context, _ struct{}) (err error) {
		select {
		case err = <-ends:
		case <-ctx.Done():
		}
		return err
	})
	n, h := idle(t, openStores(t), waits).start(), newHook(t, nil)
	n.add(to(alert.Webhook, h.url))
	n.run(n.job("quick", "work", func(d *scheduler.Definition) { d.ExpectedDuration = time.Hour }), "")
	slow := n.job("slow", "waits", func(d *scheduler.Definition) { d.ExpectedDuration = 50 * time.Millisecond })
	_, err := n.jobs.RunNow(t.Context(), slow, nil)
	n.ok(err)
	h.hears(t, "slow slow")
	ends <- errors.New("gave up")
	h.hears(t, "slow slow", "failed slow")
	_, err = n.jobs.RunNow(t.Context(), slow, nil)
	n.ok(err)
	ends <- nil
	h.hears(t, "slow slow", "failed slow", "recovered slow")
	n.run(n.job("last", "work"), "no")
	h.hears(t, "slow slow", "failed slow", "recovered slow", "failed last")
}

func TestAMissingHandlerIsOneAlertWithOrWithoutDueTimes(t *testing.T) {
	st, h := openStores(t), newHook(t, nil)
	gone := job.NewHandler("gone", "", func(context.Context, struct{}) error { return nil })
	old := idle(t, st, gone)
	old.add(to(alert.Webhook, h.url))
	old.job("disabled", "gone")
	n := idle(t, st).start()
	enable := func(id scheduler.ID) scheduler.ID {
		_, err := old.jobs.EnableJob(t.Context(), id)
		n.ok(err)
		return id
	}
	rare := enable(old.job("rare", "gone"))
	contains(t, h.hears(t, "handler_missing rare")[0].Link, portal+"/jobs/"+rare.String())
	often := enable(old.job("often", "gone", func(d *scheduler.Definition) { d.Schedule = schedule.Spec{Kind: schedule.Rate, Every: time.Second} }))
	testserver.Eventually(t, "a due time is missed", func() bool {
		missed, err := n.jobs.Executions(t.Context(), scheduler.ExecutionFilter{JobID: often})
		n.ok(err)
		return len(missed.Items) > 0
	})
	old.start()
	h.hears(t, "handler_missing rare", "handler_missing often", "recovered often")
}

func TestTwoLeadersTellEachThingOnce(t *testing.T) {
	st, h := openStores(t), newHook(t, nil)
	n := idle(t, st).start()
	n.add(to(alert.Webhook, h.url))
	var rivals sync.WaitGroup
	var done atomic.Bool
	defer rivals.Wait()
	defer done.Store(true)
	for range 3 {
		rival := idle(t, st)
		rivals.Go(func() {
			for ; !done.Load(); time.Sleep(2 * time.Millisecond) {
				if err := rival.Step(context.Background()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	var want []string
	for i := range 10 {
		name := fmt.Sprint("job", i)
		id := n.job(name, "work")
		n.run(id, "no")
		n.run(id, "")
		want = append(want, "failed "+name, "recovered "+name)
		h.hears(t, want...)
	}
}

func TestADeadReceiverHoldsUpNothingAndGetsOneMessageAfterARestart(t *testing.T) {
	const jobs = 1000
	var alive atomic.Bool
	st, healthy := openStores(t), newHook(t, nil)
	dead := newHook(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if !alive.Load() {
			<-r.Context().Done()
			return false
		}
		return true
	})
	systemJobs := make([]job.Definition, jobs)
	for i := range systemJobs {
		systemJobs[i] = work.SystemJob(fmt.Sprint("job", i), job.FixedDelay(time.Hour).InitialDelay(time.Second), workParams{Error: "no"})
	}
	n := idle(t, st, systemJobs...)
	n.Hurry(time.Hour)
	other := to(alert.Webhook, healthy.url)
	other.Name = "healthy"
	deadID, healthyID := n.add(to(alert.Webhook, dead.url)), n.add(other)
	n.start()
	n.await(deadID, "every job has failed", func(c alert.Channel) bool { return c.Waiting == jobs })
	n.await(healthyID, "the other channel has delivered", func(c alert.Channel) bool { return c.Waiting == 0 })
	total := 0
	for _, p := range healthy.all() {
		total += p.Data.Total
	}
	if total != jobs {
		t.Errorf("the other channel heard of %d failures", total)
	}
	n.stop()

	alive.Store(true)
	n = idle(t, st, systemJobs...).start()
	n.await(deadID, "the channel has caught up", func(c alert.Channel) bool { return c.Waiting == 0 })
	got := dead.all()
	if len(got) != 1 || got[0].Data.Counts["failed"] != jobs || len(got[0].Data.Alerts) != 100 || got[0].Data.Title != "[Belfry] 1000 alerts (Failed: 1000)" {
		t.Errorf("got %d messages, the first with %q and %d alerts", len(got), got[0].Data.Title, len(got[0].Data.Alerts))
	}
}

func TestASilentReceiverShowsAndIsTriedAgain(t *testing.T) {
	var calls atomic.Int64
	url := listen(t, func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		calls.Add(1)
		<-r.Context().Done()
	})
	n := idle(t, openStores(t))
	n.Hurry(200 * time.Millisecond)
	id := n.start().add(to(alert.Webhook, url))
	n.run(n.job("a", "work"), "no")
	channel := n.await(id, "it fails twice", func(c alert.Channel) bool { return c.Error != "" && calls.Load() > 1 })
	recent, err := n.Recent(t.Context(), 10)
	n.ok(err)
	if channel.Error != "no answer within 200ms" || channel.Waiting != 1 || len(recent) != 1 || recent[0].Delivered {
		t.Errorf("got %+v and %+v", channel, recent)
	}
}
