//go:build integration

package faulttest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

const shortLease = 3 * time.Second

// cluster is one scenario's stores, nodes and witness.
type cluster struct {
	*testing.T
	ctx     context.Context
	lease   time.Duration
	sql     testserver.MySQL
	redis   testserver.Redis
	dsn     string
	witness *witness
	// otherRedisURL, if set, is how everything reaches Redis, past every wire.
	otherRedisURL string
	// desk reads and changes jobs as the command line does, past every wire.
	desk func() *scheduler.Scheduler

	mu     sync.Mutex
	nodes  map[string]*node
	jobs   []scheduler.Job
	frozen map[string][]period
}

type period struct{ from, to time.Time }

func newCluster(t *testing.T) *cluster {
	return clusterOn(t, func() testserver.MySQL { return sharedSQL })
}

func newClusterWithOwnSQL(t *testing.T) *cluster {
	return clusterOn(t, func() testserver.MySQL { return testserver.StartMySQL(t, quickSQL...) })
}

func clusterOn(t *testing.T, sql func() testserver.MySQL) *cluster {
	t.Parallel()
	c := &cluster{
		T: t, ctx: context.Background(), lease: shortLease, sql: sql(), redis: testserver.StartRedis(t), witness: newWitness(),
		nodes: map[string]*node{}, frozen: map[string][]period{},
	}
	t.Cleanup(c.witness.Close)
	var err error
	c.dsn, err = c.sql.NewDatabase()
	c.ok(err)
	c.desk = sync.OnceValue(func() *scheduler.Scheduler {
		request, err := builtin.HTTPRequest([]string{c.witness.URL})
		c.ok(err)
		opened := testserver.Connect(t, stores.Config{MySQL: c.dsn, Redis: c.redisURL(c.redis.Addr)})
		desk, err := scheduler.New(opened, scheduler.Config{Log: slog.New(slog.DiscardHandler)}, request, exits)
		c.ok(err)
		return desk
	})
	return c
}

func (c *cluster) redisURL(address string) string {
	if c.otherRedisURL != "" {
		return c.otherRedisURL
	}
	return "redis://" + address + "/0"
}

func (c *cluster) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	testserver.Eventually(c, what, func() bool {
		if holds() {
			return true
		}
		time.Sleep(40 * time.Millisecond)
		return false
	})
}

// node is a name with its wires. Each start of it is a new process.
type node struct {
	*testserver.Process
	cluster    *cluster
	name, log  string
	address    string
	env        []string
	sql, redis *wire
	startedAt  time.Time
}

// start starts nodes all at once, and waits until they have joined.
func (c *cluster) start(names ...string) []*node {
	c.Helper()
	var started []*node
	for _, name := range names {
		started = append(started, c.node(name))
		c.node(name).launch()
	}
	for _, n := range started {
		n.awaitReady()
	}
	return started
}

func (c *cluster) node(name string) *node {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.nodes[name] != nil {
		return c.nodes[name]
	}
	address, err := testserver.FreeAddress()
	c.ok(err)
	n := &node{cluster: c, name: name, address: address, log: filepath.Join(c.TempDir(), "log"), sql: c.newWire(c.sql.Addr), redis: c.newWire(c.redis.Addr)}
	c.nodes[name] = n
	c.Cleanup(func() {
		n.kill()
		log, _ := os.ReadFile(n.log)
		if strings.Contains(string(log), "DATA RACE") || strings.Contains(string(log), "panic:") {
			c.Errorf("node %s raced or panicked", name)
		}
		if c.Failed() {
			c.Logf("node %s:\n%s", name, log[max(len(log)-8000, 0):])
		}
	})
	return n
}

func (n *node) launch() {
	c := n.cluster
	self, err := os.Executable()
	c.ok(err)
	log, err := os.OpenFile(n.log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	c.ok(err)
	defer log.Close()
	cmd := exec.CommandContext(c.ctx, self, "serve", "--listen", n.address, "--lease", c.lease.String())
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append([]string{
		asNode + "=1", "GORACE=atexit_sleep_ms=0", "BELFRY_NODE=" + n.name, "BELFRY_ALLOW_URL=" + c.witness.URL, "BELFRY_GRACE=1s",
		"BELFRY_MYSQL=" + strings.Replace(c.dsn, c.sql.Addr, n.sql.Listen, 1), "BELFRY_REDIS=" + c.redisURL(n.redis.Listen),
	}, n.env...)
	n.startedAt = time.Now()
	n.Process, err = testserver.Spawn(cmd)
	c.ok(err)
}

func (n *node) exited() bool {
	select {
	case <-n.Exited():
		return true
	default:
		return false
	}
}

func (n *node) joined() bool {
	nodes, err := n.cluster.desk().Nodes(n.cluster.ctx)
	return err == nil && slices.ContainsFunc(nodes, func(listed scheduler.Node) bool {
		return listed.Name == n.name && listed.State == scheduler.NodeUp && listed.StartedAt.After(n.startedAt) && listed.SeenAt.After(listed.StartedAt.Add(50*time.Millisecond))
	})
}

func (n *node) awaitReady() {
	n.cluster.Helper()
	n.cluster.eventually("node "+n.name+" joins", func() bool {
		if n.exited() {
			n.cluster.Fatalf("node %s exited: %v", n.name, n.Wait())
		}
		return n.joined()
	})
}

func (n *node) kill() {
	if n.Process != nil {
		n.End(syscall.SIGKILL)
	}
}

func (n *node) terminate() {
	n.End(syscall.SIGTERM)
	if err := n.Wait(); err != nil {
		n.cluster.Errorf("node %s after SIGTERM: %v", n.name, err)
	}
}

// freeze stops the process for as long as meanwhile takes.
func (n *node) freeze(meanwhile func()) {
	c, from := n.cluster, time.Now()
	c.ok(n.Signal(syscall.SIGSTOP))
	meanwhile()
	c.ok(n.Signal(syscall.SIGCONT))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.frozen[n.name] = append(c.frozen[n.name], period{from, time.Now()})
}

func (c *cluster) leader() (leader *node) {
	c.Helper()
	c.eventually("a node leads", func() bool {
		nodes, err := c.desk().Nodes(c.ctx)
		c.ok(err)
		for _, listed := range nodes {
			if listed.Leader && !c.node(listed.Name).exited() {
				leader = c.node(listed.Name)
			}
		}
		return leader != nil
	})
	return leader
}

var (
	everySecond = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	manual      = schedule.Spec{Kind: schedule.Manual}
)

// add enables a job that calls the witness. query says how the witness answers.
func (c *cluster) add(name, query string, when schedule.Spec, edits ...func(*scheduler.Definition)) scheduler.Job {
	c.Helper()
	d := scheduler.NewDefinition()
	d.Name, d.Handler, d.Schedule = name, "http.request", when
	if when.Kind != schedule.Once {
		d.Misfire = scheduler.Skip // A test that wants a catch-up asks for one.
	}
	d.Params = params.Values{"url": c.witness.URL + "/" + name + "?" + query}
	for _, edit := range edits {
		edit(&d)
	}
	created, err := c.desk().CreateJob(c.ctx, d)
	c.ok(err)
	enabled, err := c.desk().EnableJob(c.ctx, created.ID)
	c.ok(err)
	c.jobs = append(c.jobs, enabled)
	return enabled
}

// tickers adds jobs that fire every second.
func (c *cluster) tickers() (names []string) {
	for _, letter := range "abcdefgh" {
		names = append(names, c.add("tick-"+string(letter), "for=10ms", everySecond).Name)
	}
	c.awaitCalls(names[len(names)-1], 1)
	return names
}

// involve adds jobs until a node is the one that fires at least one. A node also fires for another
// that is slow for a moment, so there are enough jobs that it is all but sure to rank first for some.
func (c *cluster) involve(n *node, when schedule.Spec, edits ...func(*scheduler.Definition)) {
	c.Helper()
	c.eventually("node "+n.name+" fires a job", func() bool {
		var last scheduler.Job
		for range 20 {
			last = c.add(fmt.Sprint("involving-", len(c.jobs)), "", when, edits...)
		}
		c.awaitCalls(last.Name, 2)
		ran, err := c.desk().Executions(c.ctx, scheduler.ExecutionFilter{Node: n.name, Trigger: job.TriggerSchedule})
		return err == nil && len(ran.Items) > 1
	})
}

// betweenTicks waits for a moment when no ticker is running, so that a fault strands none.
func (c *cluster) betweenTicks() {
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1600 * time.Millisecond)))
}

// runOn starts a held call on one node, by draining the others meanwhile.
func (c *cluster) runOn(n *node, name string, edits ...func(*scheduler.Definition)) scheduler.Execution {
	c.Helper()
	j := c.add(name, "held=1", manual, edits...)
	drain := func(drained bool) {
		nodes, err := c.desk().Nodes(c.ctx)
		c.ok(err)
		for _, listed := range nodes {
			if listed.Name != n.name && (listed.State == scheduler.NodeUp || listed.State == scheduler.NodeDrained) {
				c.ok(c.desk().DrainNode(c.ctx, listed.ID, drained))
			}
		}
	}
	drain(true)
	e, err := c.desk().RunNow(c.ctx, j.ID, nil)
	c.ok(err)
	drain(false)
	c.awaitCalls(name, 1)
	return e
}

func (c *cluster) awaitCalls(name string, count int) []call {
	c.Helper()
	c.eventually(name+" is called", func() bool { return len(c.witness.calls(name)) >= count })
	return c.witness.calls(name)
}

func (c *cluster) awaitCallAfter(name string, at time.Time) call {
	c.Helper()
	later := func() []call { return c.witness.arrivedBetween(name, at, time.Now()) }
	c.eventually(name+" is called again", func() bool { return len(later()) > 0 })
	return later()[0]
}

// endsAs waits for an execution's outcome, and checks its attempts.
func (c *cluster) endsAs(id scheduler.ID, want string) (e scheduler.Execution) {
	c.Helper()
	c.eventually("the execution finishes", func() bool {
		var err error
		e, err = c.desk().Execution(c.ctx, id)
		return err == nil && e.Status.Finished()
	})
	var statuses []string
	for _, a := range e.Attempts {
		statuses = append(statuses, string(a.Status))
	}
	if got := string(e.Status) + ": " + strings.Join(statuses, " "); got != want {
		c.Errorf("%s ended as %q, want %q", e.JobName, got, want)
	}
	return e
}

// within checks a deadline that the manual promises.
func (c *cluster) within(what string, from, to time.Time, limit time.Duration) {
	c.Helper()
	took := to.Sub(from).Round(time.Millisecond)
	if c.Logf("%s: %v", what, took); took > limit {
		c.Errorf("%s took %v, and is promised within %v", what, took, limit)
	}
}
