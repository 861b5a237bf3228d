//go:build integration

package faulttest

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

var (
	faultsFlag = flag.Int("faults", 20, "how many faults the random mix injects")
	seedFlag   = flag.Uint64("seed", 1, "the random mix's seed")
	leaseFlag  = flag.Duration("lease", 0, "the lease in the random mix and the takeover scenarios (default: a short one)")
)

func every(seconds int) schedule.Spec {
	return schedule.Spec{Kind: schedule.Cron, Cron: fmt.Sprintf("*/%d * * * * *", seconds)}
}

// faults are what can befall one part of the cluster, for as long as last takes.
type faults map[string]func(last func())

func (n *node) faults() faults {
	restart := func() {
		// A node that starts while a store is down exits, and its supervisor tries again.
		for n.launch(); !n.joined(); time.Sleep(200 * time.Millisecond) {
			if n.exited() {
				n.launch()
			}
		}
	}
	return faults{
		"SIGKILL":        func(last func()) { n.kill(); last(); restart() },
		"SIGTERM":        func(last func()) { n.End(syscall.SIGTERM); last(); restart() },
		"SIGSTOP":        n.freeze,
		"cut from Redis": cut(n.redis),
		"cut from SQL":   cut(n.sql),
		"cut from both":  cut(n.redis, n.sql),
		"lost replies": func(last func()) {
			n.sql.interrupt(&interruption{after: "INSERT INTO", on: "COMMIT", deliver: true}, 3)
			n.redis.interrupt(&interruption{on: "belfry:claims", deliver: true}, 3)
			last()
			n.sql.mend()
			n.redis.mend()
		},
	}
}

func (w *worker) faults() faults {
	return faults{
		"SIGKILL of a worker": func(last func()) { w.kill(); last(); w.launch() },
		"SIGTERM of a worker": func(last func()) { w.End(syscall.SIGTERM); last(); w.launch() },
		"SIGSTOP of a worker": w.freeze,
		"worker cut off":      cut(w.wires...),
	}
}

func cut(wires ...*wire) func(last func()) {
	return func(last func()) {
		for _, w := range wires {
			w.cut()
			defer w.mend()
		}
		last()
	}
}

func (c *cluster) crash(server *testserver.Server) func(func()) {
	return func(last func()) {
		server.Kill()
		last()
		c.ok(server.Start())
	}
}

// TestRandomMix has each node, worker and store draw its own faults, so that they overlap.
func TestRandomMix(t *testing.T) {
	c := newClusterWithOwnSQL(t)
	c.lease = cmp.Or(*leaseFlag, c.lease)
	nodes := c.start("a", "b", "c")
	c.tickers()
	c.add("catches-up", "for=10ms", every(2), func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce })
	c.add("rate", "for=400ms", schedule.Spec{Kind: schedule.Rate, Every: 1500 * time.Millisecond})
	c.add("delay", "for=700ms", schedule.Spec{Kind: schedule.Delay, Every: time.Second})
	c.add("side-by-side", "for=2500ms", everySecond, func(d *scheduler.Definition) { d.Overlap = scheduler.Allow })
	c.add("retries", "for=2s", every(3), func(d *scheduler.Definition) { d.Timeout, d.MaxRetries, d.RetryInterval = time.Second, 2, time.Second })
	c.add("pinned", "for=1500ms", every(2), func(d *scheduler.Definition) { d.Takeover = false })
	c.add("queue", "for=1200ms", everySecond, queued(3), firesAll)
	c.add("replaces", "for=2500ms", every(2), func(d *scheduler.Definition) { d.Overlap = scheduler.Replace })
	c.backfill(c.add("backfilled", "for=1s", everySecond), 40, 1)
	c.addPool(2, 4, "for=700ms")
	for i := range 3 {
		c.add(fmt.Sprint("long-", i), "for="+(c.lease*3/2).String(), every(2))
	}

	c.add("fans-out", "for=800ms", every(3), func(d *scheduler.Definition) { d.FanOut = scheduler.FanOut{Shards: 4, Parallel: 2} })
	workers := []*worker{c.startWorker("x", nodes, "--stop-when-cut-off"), c.startWorker("y", nodes, "--stop-when-cut-off")}
	c.add("on-workers", "for=300ms", everySecond, onWorkers)
	c.add("long-on-workers", "for="+c.lease.String(), every(2), onWorkers, queued(2))
	workflow := c.addWorkflow(every(3))
	stopTasks := c.streamTasks()

	var mu sync.Mutex
	injected, total := map[string]int{}, 0
	var parts sync.WaitGroup
	torment := func(stream uint64, calm time.Duration, choices faults) {
		parts.Go(func() {
			random, names := rand.New(rand.NewPCG(*seedFlag, stream)), slices.Sorted(maps.Keys(choices))
			upTo := func(d time.Duration) { time.Sleep(time.Duration(random.Int64N(int64(d)))) }
			for upTo(calm); ; upTo(calm) {
				name := names[random.IntN(len(names))]
				mu.Lock()
				if total == *faultsFlag {
					mu.Unlock()
					return
				}
				if injected[name], total = injected[name]+1, total+1; total%20 == 0 {
					t.Logf("%d of %d faults", total, *faultsFlag)
				}
				mu.Unlock()
				choices[name](func() { upTo(c.lease * 8 / 5) })
			}
		})
	}
	for i, n := range nodes {
		torment(uint64(i), c.lease, n.faults())
	}
	torment(10, 4*c.lease, faults{"Redis crash": c.crash(c.redis.Server), "FLUSHALL": func(func()) { c.ok(c.flushRedis()) }})
	torment(11, 8*c.lease, faults{"SQL crash": c.crash(c.sql.Server)})
	for i, w := range workers {
		torment(uint64(20+i), 3*c.lease, w.faults())
	}
	parts.Wait()
	tasks := stopTasks()

	c.awaitCallAfter("tick-a", time.Now())
	v := c.judge()
	c.judgeWorkflow(&v, workflow)
	c.judgeTasks(&v, tasks)
	t.Logf("seed %d, lease %v\nfaults injected: %d %v\ndue times: %d\ntasks: %d\nattempts lost and taken over or failed: %d\nduplicates: %d\nlosses: %d\noverlaps: %d",
		*seedFlag, c.lease, total, injected, v.dueTimes, len(tasks), v.takenOver, v.duplicates, v.losses, v.overlaps)
}
