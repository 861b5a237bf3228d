package workertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestAnyNodeAnswersAnyCallOfAnAttempt(t *testing.T) {
	s := start(t, 0)
	other := s.join(portaltest.Options{})
	w := s.caller().register(registration("box", "report", `{"properties":{"n":{"type":"integer"},"to":{"type":"string","default":"all"}}}`, ""), `"lease":"1m"`)
	e := s.Begin(s.AddJob("daily", "report", params.Values{"n": json.Number("9007199254740993")}).ID)
	same(t, s.execution(e.ID).Wait.Cause, scheduler.ForWorker)

	a := w.at(other).take()
	same(t, [2]string{a.ExecutionID, a.IdempotencyKey}, [2]string{e.ID.String(), e.ID.String()})
	same(t, fmt.Sprint(a.Attempt, a.Params, a.Shards), "1 map[n:9007199254740993 to:all] 1")
	w.beat(a, `,"lines":[{"number":3,"level":"warning","text":"three"}],"done":1,"total":4`)
	for range 2 {
		w.at(other).beat(a, `,"lines":[{"number":1,"text":"one"},{"number":2,"level":null,"text":"two"},{"number":3,"text":"again"}],"done":null`)
	}
	running := s.execution(e.ID)
	same(t, fmt.Sprint(running.Status, " ", running.Node, " ", running.ProgressDone, running.ProgressTotal), "RUNNING box 1 4")

	w.finish(a, "SUCCESS", `,"error":null,"result":{"rows": [1, "<2>"]},"lines":[{"number":4,"text":"four"}]`, http.StatusNoContent)
	w.at(other).finish(a, "FAILED", "", http.StatusNoContent)
	same(t, s.endsAs(e.ID, "SUCCESS: SUCCESS").Result, `{"rows":[1,"<2>"]}`)
	same(t, strings.Join(s.logOf(e.ID), " "), "one two three four")
	s.eventually("the attempt's row is deleted", func() bool {
		var rows int64
		s.Must(s.Stores.DB.Table("belfry_worker_attempts").Count(&rows).Error)
		return rows == 0
	})
	w.finish(a, "SUCCESS", "", http.StatusNoContent)
}

func TestWhatEachFinishMeans(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	j := s.AddJob("daily", "report", nil, retryOnce)
	for want, finishes := range map[string][][2]string{
		"FAILED: RETRY FAILED":             {{"FAILED", ""}, {"FAILED", `,"error":"no disk"`}},
		"FAILED: FAILED":                   {{"FAILED", `,"permanent":true`}},
		"SKIPPED: SKIPPED":                 {{"SKIPPED", `,"error":"no file yet"`}},
		"SUCCESS: CANCELLED RETRY SUCCESS": {{"CANCELLED", ""}, {"FAILED", ""}, {"SUCCESS", `,"result":"done"`}},
	} {
		e := s.Begin(j.ID)
		for i, finish := range finishes {
			a := w.take()
			same(t, a.Attempt, i+1)
			w.finish(a, finish[0], finish[1], http.StatusNoContent)
		}
		s.endsAs(e.ID, want)
	}
}

func TestACancelOrATimeoutHoldsWhateverTheWorkerSays(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	e := s.Begin(s.AddJob("cancelled", "report", nil).ID)
	a := w.take()
	same(t, len(w.beat(a, "").Cancel), 0)
	_, err := s.Scheduler.Cancel(s.As("dana"), e.ID)
	s.Must(err)
	same(t, fmt.Sprint(w.beat(a, "").Cancel), "["+a.Token+"]")
	w.finish(a, "SUCCESS", "", http.StatusNoContent)
	s.endsAs(e.ID, "CANCELLED: CANCELLED")

	e = s.Begin(s.AddJob("slow", "report", nil, retryOnce, func(d *scheduler.Definition) { d.Timeout = time.Second }).ID)
	// The second handler was in time, and only its finish is late.
	for _, rest := range []string{"", `,"duration_ms":10`} {
		a = w.take()
		s.eventually("the worker is told", func() bool { return w.beat(a, "").Causes[a.Token] == protocol.TimedOut })
		w.finish(a, "SUCCESS", rest, http.StatusNoContent)
	}
	contains(t, s.endsAs(e.ID, "SUCCESS: RETRY SUCCESS").Attempts[0].Error, "timed out after 1s")
}

func TestASilentWorkerIsTakenOverAndItsLateWritesChangeNothing(t *testing.T) {
	s := start(t, shortLease)
	first := s.worker("first")
	e := s.Begin(s.AddJob("daily", "report", nil).ID)
	lost := first.take()
	first.beat(lost, "")
	cancelled := s.Begin(s.AddJob("cancelled", "report", nil).ID)
	first.take()
	_, err := s.Scheduler.Cancel(s.As("dana"), cancelled.ID)
	s.Must(err)
	s.endsAs(cancelled.ID, "CANCELLED: CANCELLED")

	second := s.worker("second")
	again := second.take()
	same(t, again.ExecutionID, lost.ExecutionID)
	second.finish(again, "SUCCESS", `,"result":"second's"`, http.StatusNoContent)
	same(t, first.beat(lost, `,"lines":[{"number":1,"text":"late"}]`).Causes[lost.Token], protocol.Lost)
	first.finish(lost, "SUCCESS", `,"result":"first's"`, http.StatusConflict)
	same(t, s.endsAs(e.ID, "SUCCESS: LOST SUCCESS").Result, "second's")
	same(t, len(s.logOf(e.ID)), 0)
}

func TestALostAnswerLosesNoWorkEvenWithTakeoverOff(t *testing.T) {
	s := start(t, shortLease)
	w := s.worker("box")
	e := s.Begin(s.AddJob("daily", "report", nil, func(d *scheduler.Definition) { d.Takeover = false }).ID)
	w.take()
	var again []protocol.Assignment
	s.eventually("the execution is given again", func() bool {
		again = w.poll("0s", 1)
		return len(again) > 0
	})
	w.finish(again[0], "SUCCESS", "", http.StatusNoContent)
	s.endsAs(e.ID, "SUCCESS: LOST SUCCESS")
}

func TestDueTimesAreMissedWhileNoWorkerIsUpAndThenCaughtUp(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	status, _ := w.send(http.MethodDelete, "/"+w.id, "")
	same(t, status, http.StatusNoContent)
	w.post("poll", "", http.StatusNotFound, "register again")

	j := s.AddJob("tick", "report", params.Values{"any": true}, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	})
	j, err := s.Scheduler.EnableJob(s.As("dana"), j.ID)
	s.Must(err)
	same(t, j.State, scheduler.StateHandlerMissing)
	s.eventually("due times are missed", func() bool {
		list, err := s.Scheduler.Executions(t.Context(), scheduler.ExecutionFilter{JobID: j.ID})
		s.Must(err)
		return len(list.Items) > 0 && list.Items[0].Reason == scheduler.ReasonHandlerMissing
	})
	w = s.worker("box")
	s.eventually("the job runs on its schedule", func() bool {
		a := w.take()
		w.finish(a, "SUCCESS", "", http.StatusNoContent)
		return a.Trigger == "schedule"
	})
}

func TestConcurrencyLabelsPoolsAndDrainingDecideWhoGetsWhat(t *testing.T) {
	s := start(t, 0)
	plain, north := s.worker("plain"), s.caller().register(registration("north", "report", "{}", `"region":"north"`))
	s.Begin(s.AddJob("northern", "report", nil, func(d *scheduler.Definition) { d.Labels = scheduler.Labels{"region": "north"} }).ID)
	plain.getsNothing()
	s.Must(s.Scheduler.DrainNode(s.As("dana"), north.id, true))
	north.getsNothing()
	s.Must(s.Scheduler.DrainNode(s.As("dana"), north.id, false))
	north.finish(north.take(), "SUCCESS", "", http.StatusNoContent)

	_, err := s.Scheduler.CreatePool(s.As("dana"), scheduler.PoolDefinition{Name: "one", Limit: 1})
	s.Must(err)
	for _, name := range []string{"a", "b"} {
		s.Begin(s.AddJob(name, "report", nil, func(d *scheduler.Definition) { d.Pool = "one" }).ID)
	}
	inPool := plain.take()
	north.getsNothing()
	plain.finish(inPool, "SUCCESS", "", http.StatusNoContent)
	north.finish(north.take(), "SUCCESS", "", http.StatusNoContent)

	wide := s.Begin(s.AddJob("wide", "report", nil, func(d *scheduler.Definition) { d.FanOut.Items = []string{"w", "x", "y", "z"} }).ID)
	parts := []protocol.Assignment{plain.take(), plain.take(), plain.take()}
	plain.getsNothing()
	var items []string
	for _, part := range parts {
		plain.finish(part, "SUCCESS", "", http.StatusNoContent)
		items = append(items, part.Item)
	}
	last := north.take()
	same(t, fmt.Sprint(last.ExecutionID, " ", last.Shards, last.IdempotencyKey != last.ExecutionID), wide.ID.String()+" 4 true")
	north.finish(last, "SUCCESS", "", http.StatusNoContent)
	same(t, fmt.Sprint(slices.Sorted(slices.Values(append(items, last.Item)))), "[w x y z]")
	s.endsAs(wide.ID, "SUCCESS:")

	everywhere := s.Begin(s.AddJob("everywhere", "report", nil, func(d *scheduler.Definition) { d.FanOut.Everywhere = true }).ID)
	for name, w := range map[string]caller{"plain": plain, "north": north} {
		part := w.take()
		same(t, part.Item, name)
		w.finish(part, "SUCCESS", "", http.StatusNoContent)
	}
	s.endsAs(everywhere.ID, "SUCCESS:")
}

func TestWorkForLabelledWorkersSaysThatItWaitsForAWorker(t *testing.T) {
	s := start(t, 0)
	s.caller().register(registration("north", "report", "{}", `"region":"north"`))
	for region, want := range map[string]string{
		"north": "a worker to have room for it",
		"south": "a worker: none that takes work has its handler and labels",
	} {
		e := s.Begin(s.AddJob(region, "report", nil, func(d *scheduler.Definition) { d.Labels = scheduler.Labels{"region": region} }).ID)
		same(t, s.execution(e.ID).Wait.What.String(), want)
	}
}

func TestAResumedPartGoesToTheWorkerThatNowHasItsName(t *testing.T) {
	s := start(t, 0)
	north, south := s.worker("north"), s.worker("south")
	e := s.Begin(s.AddJob("everywhere", "report", nil, func(d *scheduler.Definition) { d.FanOut.Everywhere = true }).ID)
	north.finish(north.take(), "SUCCESS", "", http.StatusNoContent)
	s.Must(s.Scheduler.DrainNode(s.As("dana"), south.id, true))
	same(t, s.execution(e.ID).Wait.What.String(), "the worker south to take work")
	s.Must(s.Scheduler.DrainNode(s.As("dana"), south.id, false))
	south.finish(south.take(), "FAILED", "", http.StatusNoContent)
	s.endsAs(e.ID, "FAILED:")
	status, _ := south.send(http.MethodDelete, "/"+south.id, "")
	same(t, status, http.StatusNoContent)

	restarted := s.worker("south")
	_, err := s.Scheduler.Resume(s.As("dana"), e.ID, nil)
	s.Must(err)
	part := restarted.take()
	same(t, part.Item, "south")
	restarted.finish(part, "SUCCESS", "", http.StatusNoContent)
	s.endsAs(e.ID, "SUCCESS:")
}

func TestAStepOnAWorkerGetsItsUpstreamResults(t *testing.T) {
	s := start(t, 0)
	w := s.worker("box")
	first := s.AddJob("extract", "report", nil)
	second := s.AddJob("load", "report", nil, func(d *scheduler.Definition) {
		d.Schedule = decode[schedule.Spec](t, `{"kind":"after","jobs":["`+first.ID.String()+`"]}`)
	})
	_, err := s.Scheduler.EnableJob(s.As("dana"), second.ID)
	s.Must(err)
	s.Begin(first.ID)
	w.finish(w.take(), "SUCCESS", `,"result":[1,2]`, http.StatusNoContent)
	upstream := w.take().Upstream
	same(t, len(upstream), 1)
	same(t, upstream[0].JobName+" "+upstream[0].Result, "extract [1,2]")
}

func TestInARollingDeployEachAttemptGoesToAWorkerThatAcceptsIt(t *testing.T) {
	s := start(t, 0)
	schemaWith := func(name string) string {
		return `{"properties":{"` + name + `":{"type":"string"}},"required":["` + name + `"]}`
	}
	fieldShown := func() string {
		handler, err := s.Scheduler.Handler(t.Context(), "report")
		s.Must(err)
		return handler.Params.Fields[0].Name
	}
	old := s.caller().register(registration("old", "report", schemaWith("day"), ""))
	j := s.AddJob("daily", "report", params.Values{"day": "monday"})
	next := s.caller().register(registration("new", "report", schemaWith("date"), ""), "different params_schema for report")
	same(t, fieldShown(), "day")
	s.Begin(j.ID)
	next.getsNothing()
	old.finish(old.take(), "SUCCESS", "", http.StatusNoContent)

	old.send(http.MethodDelete, "/"+old.id, "")
	same(t, fieldShown(), "date")
	e := s.Begin(j.ID)
	s.eventually("the run fails", func() bool { return len(next.poll("0s", 1)) > 0 || s.execution(e.ID).Status.Finished() })
	contains(t, s.endsAs(e.ID, "FAILED: FAILED").Attempts[0].Error, "invalid params", "date", "is required")
}
