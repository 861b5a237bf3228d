package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/worker"
)

// lateHandler is the one handler of the workers. It only leaves how late it was called, in microseconds, since
// history has the time at which a node gave the attempt out.
var lateHandler = job.NewHandler("remote.noop", "", func(ctx context.Context, _ struct{}) error {
	run := job.From(ctx)
	run.SetResult(strconv.FormatInt(time.Since(run.ScheduledAt).Microseconds(), 10))
	return nil
})

func (in *installation) workerToken() string {
	return strings.TrimSpace(string(must(in.command("token", "create", "admin", "--handler", "remote.*").Output())))
}

func (in *installation) awaitWorkers(count int) {
	for in.number("SELECT COUNT(*) FROM belfry_workers") < int64(count) {
		time.Sleep(100 * time.Millisecond)
	}
}

// throughWorkers runs jobs that are each due once a second, on two nodes and four processes of belfry worker.
func (b *bench) throughWorkers(jobs int, schedule func(int) string) trial {
	in := b.install()
	defer in.remove()
	in.start(2)
	token := in.workerToken()
	var workers []*testserver.Process
	for i := range 4 {
		cmd := in.command("worker", "--server", in.nodes[i%2].url, "--name", fmt.Sprint("worker-", i))
		cmd.Env = append(cmd.Env, "BELFRY_TOKEN="+token)
		workers = append(workers, must(testserver.Spawn(cmd)))
	}
	workersCPU := func() (used time.Duration) {
		for _, w := range workers {
			used += cpuTime(w.Pid)
		}
		return used
	}
	in.awaitWorkers(len(workers))
	in.addJobs("bench", "remote.noop", jobs, schedule)

	from := time.Now().Add(warmUp).Truncate(time.Second)
	time.Sleep(time.Until(from))
	before, workersBefore := in.cpu(), workersCPU()
	time.Sleep(window)
	after, workersAfter := in.cpu(), workersCPU()
	time.Sleep(stragglers)
	for _, w := range workers {
		w.End(syscall.SIGTERM)
	}
	t := in.examine("bench", from, from.Add(window), jobs*int(window.Seconds()))
	var lateness []time.Duration
	for _, micros := range in.numbers("SELECT result FROM belfry_executions WHERE job_group = 'bench' AND status = 'SUCCESS' AND listed_at >= ? AND listed_at < ?",
		from.UnixMilli(), from.Add(window).UnixMilli()) {
		lateness = append(lateness, time.Duration(micros)*time.Microsecond)
	}
	t.p50, t.p99 = percentile(lateness, 50), percentile(lateness, 99)
	t.cpu = fmt.Sprintf("%s, workers %d µs", after.perRun(before, t.ran), (workersAfter-workersBefore).Microseconds()/int64(max(t.ran, 1)))
	progress("%d jobs a second through four workers: %v", jobs, t)
	return t
}

func spreadOverASecond(jobs int) func(int) string {
	return func(i int) string { return fmt.Sprintf("kind: rate, every: 1s, initial_delay: %dms", 1000+i*1000/jobs) }
}

func (b *bench) workers() {
	trials := map[int]trial{}
	most := search(2000, 500, func(jobs int) bool {
		trials[jobs] = b.throughWorkers(jobs, spreadOverASecond(jobs))
		return trials[jobs].keptUp()
	})
	b.result("No-op attempts a second through four workers, none missed, p99 under 1 s: %d (%v)", most, trials[most])
}

func (b *bench) workerLateness() {
	const jobs = 10
	b.result("From due time to the handler's start, on four workers that are otherwise idle: %v", b.throughWorkers(jobs, spreadOverASecond(jobs)))
}

// idleWorkers has the workers in this process, since it is their cost to a node that counts.
func (b *bench) idleWorkers() {
	count := cmp.Or(*onlyJobs, 1000)
	in := b.install()
	defer in.remove()
	in.start(1)
	ctx, stop := context.WithCancel(b.ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	config := worker.Config{
		Servers: []string{in.nodes[0].url}, Token: in.workerToken(), Concurrency: 10,
		Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError})),
	}
	during(fmt.Sprintf("starting %d workers", count), func() {
		for i := range count {
			config.Name = fmt.Sprint("worker-", i)
			own := config
			running.Go(func() { check(worker.Run(ctx, own, lateHandler)) })
			time.Sleep(window / time.Duration(count)) // Real workers' polls do not all end at once.
		}
		in.awaitWorkers(count)
	})
	time.Sleep(warmUp)
	before := in.cpu()
	time.Sleep(window)
	after := in.cpu()
	share := func(now, then time.Duration) float64 { return 100 * (now - then).Seconds() / window.Seconds() }
	b.result("%d idle workers on one node, %d of them up: %.1f%% of a core (MariaDB %.1f%%), at most %d MB", count,
		in.number("SELECT COUNT(*) FROM belfry_workers WHERE alive_until > ?", time.Now().UnixMilli()),
		share(after.nodes, before.nodes), share(after.sql, before.sql), peakMegabytes(in.nodes[0].Pid))
}
