package executor_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
)

func TestEachVersionRunsReportsAndGivesItsLog(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	for _, v := range []version{v23, v33, v35} {
		e := n.executor("billing", v)
		jobID := n.create(define(string(v), " 一\r\n${nothing} "))
		id := n.runNow(jobID)
		run := e.given(1)
		same(n.cluster, "the run", run, sent{
			JobID: run.JobID, LogID: run.LogID % (1 << 53), LogDateTime: run.LogDateTime,
			ExecutorHandler: string(v), ExecutorParams: " 一\r\n${nothing} ", GlueType: "BEAN", BroadcastTotal: 1,
		})
		e.say(run, "one<br>two", "三")
		n.logs(id, 1, "三")
		e.say(run, "it was given "+token)
		e.report(run, 200, "12 rows")
		e.report(run, 500, "a second result")
		same(n.cluster, "the result", n.ends(id, scheduler.Success).Result, "12 rows")
		same(n.cluster, "the log", n.logOf(id, 1), fmt.Sprintf("Sent to %s with the log id %d.\none\ntwo\n三\nit was given [secret]\n", e.URL, run.LogID))

		id = n.runNow(jobID)
		same(n.cluster, "the job's id in its next run", e.given(2).JobID, run.JobID)
		e.report(e.given(2), 500, "java.lang.reflect.InvocationTargetException\n\tat a.b\nCaused by: java.io.IOException: disk full\n\tat c.d")
		same(n.cluster, "the summary", n.ends(id, scheduler.Failed).Error, "java.io.IOException: disk full")
		n.accepts(e.register("registryRemove"))
	}
	n.fails(n.begin("with nobody"), `no executor of the app "billing" is registered`)
	n.eventually("no run is kept", func() bool {
		var rows int64
		n.ok(n.stores.DB.Table("belfry_executor_runs").Count(&rows).Error)
		return rows == 0
	})
}

func TestAResultMayReachAnotherNodeBeforeTheRunIsAnswered(t *testing.T) {
	c := newCluster(t)
	n, e := c.start(executor.Settings{}), c.idle(executor.Settings{}).executor("billing", v23)
	e.with(func() {
		e.onRun = func(_ http.ResponseWriter, run sent) bool {
			e.report(run, 200, "early")
			return false
		}
	})
	same(c, "the result", n.ends(n.begin("quick"), scheduler.Success).Result, "early")
	e.report(sent{LogID: 7}, 200, "of a run that nobody knows")
}

func TestARunWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	e := n.executor("billing", v23)
	e.with(func() { e.onRun = func(http.ResponseWriter, sent) bool { panic(http.ErrAbortHandler) } })
	id := n.begin("once", retried)
	n.logs(id, 1, "it is not sent again")
	e.report(e.given(1), 200, "")
	n.ends(id, scheduler.Success)
	same(n.cluster, "runs", len(e.all()), 1)
}

func TestARefusedRunFailsWithTheExecutorsWords(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	e := n.executor("billing", v33)
	n.fails(n.begin("unknown"), "refused the run: no handler of that name")
	e.with(func() {
		e.onRun = func(w http.ResponseWriter, _ sent) bool {
			fmt.Fprint(w, `[{"logId": 1, "handleCode": 500, "handleMsg": "as the Go executor refuses"}]`)
			return true
		}
	})
	n.fails(n.begin("array"), "refused the run: as the Go executor refuses")
	e.with(func() { e.token = "another" })
	n.fails(n.begin("wrong token"), "wrong token [secret]")
}

func TestARetryIsANewRunOnAnotherExecutor(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	dead, a, b := n.executor("billing", v23), n.executor("billing", v23), n.executor("billing", v35)
	dead.Close()
	id := n.begin("flaky", retried)
	n.eventually("a run is sent", func() bool { return len(a.all())+len(b.all()) > 0 })
	if len(a.all()) == 0 {
		a, b = b, a
	}
	a.report(a.given(1), 500, "")
	if b.given(1).LogID == a.given(1).LogID {
		t.Error("the retry has the log id of the first attempt")
	}
	a.report(a.given(1), 500, "the first result again")
	b.report(b.given(1), 200, "")
	n.has(n.ends(id, scheduler.Success).Attempts[0].Error, "code 500, with no message")
}

func TestCancelAndTimeoutKillTheRunAndOutweighItsResult(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	e := n.executor("billing", v23)
	jobID := n.create(define("long", ""))
	id := n.runNow(jobID)
	killed := e.given(1)
	n.cancel(id)
	e.isKilled(killed)
	e.report(killed, 200, "")
	n.ends(id, scheduler.Cancelled)

	id = n.runNow(jobID)
	if e.given(2).JobID == killed.JobID {
		t.Error("the next run has the job id of a handler that may still be running")
	}
	e.report(e.given(2), 502, "")
	n.fails(id, "timed out on the executor")

	id = n.begin("slow", func(d *scheduler.Definition) { d.Timeout = 2 * time.Second })
	if timeout := e.given(3).ExecutorTimeout; timeout < 1 || timeout > 2 {
		t.Errorf("the executor was given %d seconds", timeout)
	}
	e.isKilled(e.given(3))
	n.fails(id, "timed out after 2s")
}

func TestARunGoesOnThroughRestartsOfEveryNode(t *testing.T) {
	c := newCluster(t)
	n, other := c.start(executor.Settings{}), c.idle(executor.Settings{})
	e := other.executor("billing", v33)
	id := n.begin("long", retried)
	run := e.given(1)
	e.say(run, "begun")
	n.stop()
	n = c.start(executor.Settings{})
	n.logs(id, 2, "It is not started again.\nbegun")
	n.stop()
	e.report(run, 200, "while no node was running")
	n = c.start(executor.Settings{})
	same(c, "the result", n.ends(id, scheduler.Success).Result, "while no node was running")
	e.with(func() { same(c, "runs and kills", [2]int{len(e.runs), len(e.kills)}, [2]int{1, 0}) })

	id = n.begin("cancelled between nodes")
	run = e.given(2)
	n.stop()
	other.cancel(id)
	c.start(impatient).ends(id, scheduler.Cancelled)
	e.isKilled(run)
}

func TestAPickedUpRunKeepsItsDeadline(t *testing.T) {
	c := newCluster(t)
	n := c.start(executor.Settings{})
	e := n.executor("billing", v23)
	id := n.begin("long", func(d *scheduler.Definition) { d.Timeout = time.Hour })
	run := e.given(1)
	n.stop()
	c.ok(c.stores.DB.Exec("UPDATE belfry_executor_runs SET deadline = deadline - ?", time.Hour.Milliseconds()).Error)
	c.start(impatient).fails(id, "timed out on the executor")
	e.isKilled(run)
}

func TestADeadOrRestartedExecutorLosesItsRun(t *testing.T) {
	n := newCluster(t).start(impatient)
	e := n.executor("billing", v23)
	lasting := n.begin("lasts")
	lastingRun := e.given(1)
	id := n.begin("forgotten")
	forgotten := e.given(2)
	e.with(func() { delete(e.busy, forgotten.JobID) })
	n.fails(id, "it may have restarted")
	e.report(lastingRun, 200, "") // It has outlasted the patience, by being busy.
	n.ends(lasting, scheduler.Success)

	id = n.begin("cut off")
	cutOff := e.given(3)
	e.with(func() { e.token = "another" })
	n.fails(id, "has shown no sign of the run")
	e.with(func() { e.token = token })
	e.isKilled(cutOff)

	id = n.begin("dies")
	e.given(4)
	e.Close()
	n.fails(id, "cannot be reached")
}

func TestShardsAndBroadcasts(t *testing.T) {
	c := newCluster(t)
	n := c.start(executor.Settings{})
	c.start(executor.Settings{})
	executors := []*standIn{n.executor("billing", v23), n.executor("billing", v33), n.executor("billing", v35)}
	slices.SortFunc(executors, func(a, b *standIn) int { return strings.Compare(a.URL, b.URL) })
	stranger := n.executor("another app", v23)

	id := n.runNow(n.create(define("all", "${shard}/${shards}", retried, func(d *scheduler.Definition) { d.FanOut.Everywhere = true })))
	for i, e := range executors {
		run := e.given(1)
		same(c, "the shard", fmt.Sprint(run.BroadcastIndex, "/", run.BroadcastTotal, " ", run.ExecutorParams), fmt.Sprintf("%d/3 %d/3", i, i))
	}
	executors[0].report(executors[0].given(1), 200, "")
	executors[1].report(executors[1].given(1), 500, "no")
	executors[2].report(executors[2].given(1), 200, "")
	same(c, "the retried shard", executors[1].given(2).BroadcastIndex, 1)
	executors[1].report(executors[1].given(2), 200, "")
	n.ends(id, scheduler.Success)

	// There are more shards than job ids that are used again.
	const shards = 12
	e := n.executor("alone", v23)
	id = n.begin("shards", func(d *scheduler.Definition) { d.FanOut.Shards, d.Params["app"] = shards, "alone" })
	e.given(shards)
	jobIDs, indexes := map[int32]bool{}, map[int]bool{}
	for _, run := range e.all() {
		jobIDs[run.JobID], indexes[run.BroadcastIndex] = true, true
	}
	same(c, "job ids, shards and a stranger's runs", [3]int{len(jobIDs), len(indexes), len(stranger.all())}, [3]int{shards, shards, 0})
	n.cancel(id)
	for _, run := range e.all() {
		e.isKilled(run)
	}
	n.ends(id, scheduler.Cancelled)

	id = n.begin("nobody", func(d *scheduler.Definition) { d.FanOut.Everywhere, d.Params["app"] = true, "gone" })
	n.has(n.ends(id, scheduler.Failed).Error, `no executor of the app "gone"`)
}

func TestASecretGoesOnlyToTheAppsThatItLists(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	e := n.executor("billing", v23)
	_, err := n.CreateSecret(n.ctx, scheduler.SecretDefinition{Name: "pin", Value: `open "sesame"`, Handlers: []string{"billing"}, SendTo: []string{"https://bank.example"}})
	n.ok(err)
	_, err = n.CreateJob(n.ctx, define("steals", "${secret:pin}", func(d *scheduler.Definition) { d.Params["app"] = "reports" }))
	n.has(fmt.Sprint(err), "may not be given to the executors of the app reports")

	for i, template := range [][2]string{{`{"pin": "${secret:pin}"}`, `{"pin": "open \"sesame\""}`}, {`[x] ${secret:pin}`, `[x] open "sesame"`}} {
		id := n.runNow(n.create(define(fmt.Sprint("pays ", i), template[0])))
		run := e.given(i + 1)
		same(n.cluster, "the param", run.ExecutorParams, template[1])
		e.say(run, "param: "+run.ExecutorParams)
		e.report(run, 500, run.ExecutorParams)
		if told := n.ends(id, scheduler.Failed).Attempts[0].Error + n.logOf(id, 1); strings.Count(told, "[secret]") != 2 || strings.Contains(told, "sesame") {
			t.Errorf("the error and the log are %s", told)
		}
	}
}
