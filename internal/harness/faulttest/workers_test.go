//go:build integration

package faulttest

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// asWorker is the variable with which the test binary is started as a worker.
const asWorker = "FAULT_WORKER"

type callParams struct {
	URL string `json:"url"`
}

// remoteCall is the handler that only the workers have.
var remoteCall = job.NewHandler("remote.call", "", func(ctx context.Context, p callParams) error {
	job.From(ctx).Log.Info("calling")
	defer job.From(ctx).Log.Info("called")
	return callWitness(ctx, p.URL)
})

func onWorkers(d *scheduler.Definition) { d.Handler = "remote.call" }

// worker is a process of belfry worker, which reaches each node through a wire of its own.
type worker struct {
	*node
	wires        []*wire
	token        string
	commandFlags []string
}

func (c *cluster) startWorker(name string, nodes []*node, flags ...string) *worker {
	c.Helper()
	w := &worker{node: c.node(name)}
	for _, n := range nodes {
		w.wires = append(w.wires, c.newWire(n.address))
		flags = append(flags, "--server", "http://"+w.wires[len(w.wires)-1].Listen)
	}
	access, err := rbac.New(c.ctx, testserver.Connect(c.T, stores.Config{MySQL: c.dsn, Redis: c.redisURL(c.redis.Addr)}), slog.New(slog.DiscardHandler))
	c.ok(err)
	user, err := access.AddUser(c.ctx, rbac.NewUser{Name: "user of " + name, Password: "a long enough password", Grants: rbac.ForAllGroups(rbac.Worker)})
	c.ok(err)
	_, token, err := access.IssueToken(c.ctx, rbac.NewToken{UserID: user.ID, Name: name, Handlers: []string{"remote.*"}})
	c.ok(err)
	w.token, w.commandFlags = token, flags
	w.launch()
	c.eventually("worker "+name+" registers", func() bool {
		workers, err := c.desk().Workers(c.ctx)
		return err == nil && slices.ContainsFunc(workers, func(listed scheduler.Worker) bool { return listed.Name == name })
	})
	return w
}

func (w *worker) launch() {
	c := w.cluster
	self, err := os.Executable()
	c.ok(err)
	log, err := os.OpenFile(w.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	c.ok(err)
	defer log.Close()
	cmd := exec.CommandContext(c.ctx, self, append([]string{"worker", "--name", w.name, "--grace", "1s"}, w.commandFlags...)...)
	cmd.Stdout, cmd.Stderr, cmd.Env = log, log, []string{asWorker + "=1", "GORACE=atexit_sleep_ms=0", "BELFRY_TOKEN=" + w.token}
	w.Process, err = testserver.Spawn(cmd)
	c.ok(err)
}

// runOnWorker starts a held call, and waits until a heartbeat has named it.
func (c *cluster) runOnWorker(name string, edits ...func(*scheduler.Definition)) scheduler.Execution {
	c.Helper()
	e, err := c.desk().RunNow(c.ctx, c.add(name, "held=1", manual, append(edits, onWorkers)...).ID, nil)
	c.ok(err)
	c.awaitCalls(name, 1)
	c.eventually("its first line is stored", func() bool { return c.linesOf(e.ID) == 1 })
	return e
}

func (c *cluster) linesOf(id scheduler.ID) int {
	c.Helper()
	log, err := c.desk().Logs(c.ctx, scheduler.LogQuery{ExecutionID: id, Attempt: 1})
	c.ok(err)
	return len(log)
}

func TestKilledWorkerIsTakenOver(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a", "b")
	victim := c.startWorker("victim", nodes)
	long := c.runOnWorker("long")
	pinned := c.runOnWorker("pinned", func(d *scheduler.Definition) { d.Takeover = false })
	c.startWorker("other", nodes[1:])
	c.awaitCalls(c.add("tick", "for=10ms", everySecond, onWorkers).Name, 2)
	c.betweenTicks()
	killedAt := time.Now()
	victim.kill()

	c.within("takeover", killedAt, c.awaitCalls("long", 2)[1].arrived, c.lease+2*time.Second)
	c.nothingMissed(c.judge())
	c.endsAs(long.ID, "SUCCESS: LOST SUCCESS")
	c.endsAs(pinned.ID, "FAILED: LOST")
}

func TestFrozenWorkerIsTakenOverAndItsLateWritesChangeNothing(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a")
	victim := c.startWorker("victim", nodes)
	long := c.runOnWorker("long")
	c.startWorker("other", nodes)
	victim.freeze(func() { c.awaitCalls("long", 2) })
	c.eventually("the woken worker lets go", func() bool { return c.witness.calls("long")[0].hungUp })
	victim.terminate()
	c.judge()
	e, err := c.desk().Execution(c.ctx, long.ID)
	c.ok(err)
	if e.Status != scheduler.Success || e.Node != "other" || e.Attempts[0].Status != scheduler.Lost {
		t.Errorf("got %+v", e)
	}
}

func TestCutOffWorkerStopsBeforeItIsTakenOver(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a")
	victim := c.startWorker("victim", nodes, "--stop-when-cut-off", "--concurrency", "1")
	long := c.runOnWorker("long")
	c.startWorker("other", nodes)
	victim.wires[0].cut()
	c.awaitCalls("long", 2)
	victim.wires[0].mend()
	c.judge()
	c.endsAs(long.ID, "SUCCESS: LOST SUCCESS")
}

func TestWorkerWhosePollAnswerIsLostLosesNoWork(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a")
	deaf := c.startWorker("deaf", nodes)
	j := c.add("once", "", manual, onWorkers, func(d *scheduler.Definition) { d.Takeover = false })
	key := "lost answer of " + deaf.address
	lost := &interruption{on: `"idempotency_key"`}
	lost.left.Store(1)
	interruptions.Store(key, lost)
	deaf.wires[0].add(key, "interrupt", "downstream", `{"key": "`+key+`"}`)
	e, err := c.desk().RunNow(c.ctx, j.ID, nil)
	c.ok(err)
	c.endsAs(e.ID, "SUCCESS: LOST SUCCESS")
	if v := c.judge(); v.calls != 1 {
		t.Errorf("the handler was called %d times", v.calls)
	}
}

func TestWorkerHandsOverOnSIGTERM(t *testing.T) {
	c := newCluster(t)
	nodes := c.start("a")
	leaving := c.startWorker("leaving", nodes)
	long := c.runOnWorker("long")
	c.startWorker("other", nodes)
	leaving.terminate()
	c.awaitCalls("long", 2)
	c.judge()
	c.endsAs(long.ID, "SUCCESS: CANCELLED SUCCESS")
}

// outlasts has a worker's attempt go on through an outage that is longer than its lease. The worker
// gets through again only once a leader could have taken the attempt over.
func (c *cluster) outlasts(nodes []*node, begin, end func()) {
	w := c.startWorker("steady", nodes)
	long := c.runOnWorker("long")
	begin()
	for _, wire := range w.wires {
		wire.Stop()
	}
	time.Sleep(c.lease + time.Second)
	end()
	c.leader()
	time.Sleep(time.Second)
	for _, wire := range w.wires {
		c.ok(wire.Start())
	}
	time.Sleep(c.lease)
	c.judge()
	c.endsAs(long.ID, "SUCCESS: SUCCESS")
	if lines := c.linesOf(long.ID); lines != 2 {
		c.Errorf("the log has %d lines, want 2", lines)
	}
}

func TestWorkersAttemptOutlastsARestartOfAllNodes(t *testing.T) {
	c := newCluster(t)
	c.lease = 2 * shortLease
	nodes := c.start("a", "b")
	c.outlasts(nodes, func() {
		nodes[0].terminate()
		nodes[1].kill()
	}, func() { c.start("a") })
}

func TestWorkersAttemptOutlastsAnOutageOfTheDatabase(t *testing.T) {
	c := newCluster(t)
	c.lease = 2 * shortLease
	nodes := c.start("a")
	c.outlasts(nodes, nodes[0].sql.cut, nodes[0].sql.mend)
}
