package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/scheduler/job"
)

// These measures follow the method of internal/harness/river, step for step.

const (
	producers  = 8
	taskBatch  = 5000
	lightPause = 50 * time.Millisecond
	burstAhead = 10 * time.Second
)

// taskOutcome is the figures of one trial, Belfry's or River's.
type taskOutcome struct {
	Count     int
	PerSecond float64
	P50, P99  time.Duration
	cpu       string
}

func (o taskOutcome) delays() string { return fmt.Sprintf("p50 %v, p99 %v", o.P50, o.P99) }

func (o taskOutcome) rateAgainst(peer taskOutcome) string {
	return fmt.Sprintf("%.0f a second, so Belfry does %.2f times as many", peer.PerSecond, o.PerSecond/peer.PerSecond)
}

func (o taskOutcome) delayAgainst(peer taskOutcome) string {
	return fmt.Sprintf("%s, so Belfry's p99 is %.2f times River's", peer.delays(), o.P99.Seconds()/peer.P99.Seconds())
}

func byRate(a, b taskOutcome) int { return cmp.Compare(b.PerSecond, a.PerSecond) }

func byDelay(a, b taskOutcome) int { return cmp.Compare(a.P99, b.P99) }

// taskTrial is an installation with a client in this process, which runs no node.
type taskTrial struct {
	*installation
	client *belfry.Client
	starts string
}

func (b *bench) newTaskTrial() *taskTrial {
	t := &taskTrial{installation: b.install(), starts: must(os.MkdirTemp(b.dir, "starts-"))}
	t.env = append(t.env, startsFolder+"="+t.starts)
	t.client = must(belfry.NewClient(belfry.Config{MySQL: b.sql.DSN(t.name), Redis: b.redis.URL(), KeyPrefix: t.name + ":"}, timedHandler))
	return t
}

func (t *taskTrial) remove() {
	check(t.client.Close())
	t.installation.remove()
}

// startLikeRiver starts two nodes. Tasks get half of a node's slots, which is then the 2,000 that each of River's workers has.
func (t *taskTrial) startLikeRiver() {
	t.env = append(t.env, "BELFRY_CONCURRENCY=4000")
	t.start(2)
}

// fill enqueues tasks that have no number.
func (t *taskTrial) fill(count int, at time.Time) {
	batch := slices.Repeat([]job.Task{timedHandler.Task(numbered{}, job.TaskOptions{At: at})}, taskBatch)
	for left := count; left > 0; left -= taskBatch {
		must(t.client.EnqueueMany(t.ctx, batch[:min(left, taskBatch)]))
	}
}

// finish waits until every task has its outcome stored, and stops the nodes. readyAt says when a numbered task could have started.
func (t *taskTrial) finish(count int, from time.Time, before cpu, readyAt func(number int64) time.Time) taskOutcome {
	// Tasks move from the arrivals to the queue, so those are looked at first.
	for _, table := range []string{"belfry_task_arrivals", "belfry_queue"} {
		for t.number("SELECT EXISTS (SELECT 1 FROM "+table+")") > 0 {
			time.Sleep(25 * time.Millisecond)
		}
	}
	took, used := time.Since(from), t.cpu().perRun(before, count)
	t.stop()
	if done := t.number("SELECT COUNT(*) FROM belfry_executions WHERE triggered_by = 'task' AND status = 'SUCCESS' AND attempt = 1"); done != int64(count) {
		panic(fmt.Sprintf("%d of %d tasks succeeded at their first attempt", done, count))
	}
	var delays []time.Duration
	for number, start := range readStarts(t.starts) {
		delays = append(delays, time.Unix(0, start).Sub(readyAt(number)))
	}
	return taskOutcome{Count: count, PerSecond: float64(count) / took.Seconds(), P50: percentile(delays, 50), P99: percentile(delays, 99), cpu: used}
}

func (t *taskTrial) enqueue(task job.Task) { must(t.client.Enqueue(t.ctx, task)) }

func (t *taskTrial) commit(task job.Task) {
	tx := must(t.db.BeginTx(t.ctx, nil))
	must(t.client.EnqueueTx(t.ctx, tx, task))
	check(tx.Commit())
}

// produce stores one task at a time from each producer, and takes each delay from the moment that store returned.
func (b *bench) produce(store func(*taskTrial, job.Task), meanPause time.Duration) taskOutcome {
	t := b.newTaskTrial()
	defer t.remove()
	t.db.SetMaxIdleConns(producers)
	t.startLikeRiver()
	progress("enqueueing from %d producers for %v", producers, *produceFor)

	var stored sync.Map
	var count atomic.Int64
	var producing sync.WaitGroup
	from, before := time.Now(), t.cpu()
	for range producers {
		producing.Go(func() {
			for time.Since(from) < *produceFor {
				number := count.Add(1)
				store(t, timedHandler.Task(numbered{number}, job.TaskOptions{}))
				stored.Store(number, time.Now())
				if meanPause > 0 {
					time.Sleep(rand.N(2 * meanPause))
				}
			}
		})
	}
	producing.Wait()
	return t.finish(int(count.Load()), from, before, func(number int64) time.Time {
		at, _ := stored.Load(number)
		return at.(time.Time)
	})
}

func riverProducing(meanPause time.Duration) []string {
	return []string{"-measure", "produce", "-producers", strconv.Itoa(producers), "-length", produceFor.String(), "-pause", meanPause.String()}
}

func (b *bench) taskRate() {
	own := bestOf(func() taskOutcome { return b.produce((*taskTrial).commit, 0) }, byRate)
	b.result("%d producers, one task a transaction: %.0f a second enqueued and run, from commit to start %s; %s", producers, own.PerSecond, own.delays(), own.cpu)
	b.compareWithRiver(byRate, func(peer taskOutcome) string { return own.rateAgainst(peer) + "; " + peer.delays() }, riverProducing(0)...)
}

// taskLatency measures both ways of enqueueing under a light load, and then flat out.
func (b *bench) taskLatency() {
	for _, pause := range []time.Duration{lightPause, 0} {
		direct := bestOf(func() taskOutcome { return b.produce((*taskTrial).enqueue, pause) }, byDelay)
		b.result("From enqueue to start, at %.0f tasks a second: %s", direct.PerSecond, direct.delays())
		committed := bestOf(func() taskOutcome { return b.produce((*taskTrial).commit, pause) }, byDelay)
		b.result("From another's commit to start, at %.0f tasks a second: %s", committed.PerSecond, committed.delays())
		b.compareWithRiver(byDelay, func(peer taskOutcome) string {
			return fmt.Sprintf("at %.0f a second, %s from a commit and %.2f times from an enqueue",
				peer.PerSecond, committed.delayAgainst(peer), direct.P99.Seconds()/peer.P99.Seconds())
		}, riverProducing(pause)...)
	}
}

func (b *bench) taskDrain() {
	count := cmp.Or(*onlyJobs, 200_000)
	own := bestOf(func() taskOutcome { return b.drain(count) }, byRate)
	b.result("Draining %d tasks: %.0f a second; %s", count, own.PerSecond, own.cpu)
	b.compareWithRiver(byRate, own.rateAgainst, "-measure", "drain", "-jobs", strconv.Itoa(count))
}

// drain is timed from when the first node joins, as River is from when its workers are told to start.
func (b *bench) drain(count int) taskOutcome {
	t := b.newTaskTrial()
	defer t.remove()
	filling := time.Now()
	t.fill(count, time.Time{})
	progress("enqueued %.0f tasks a second, in batches", float64(count)/time.Since(filling).Seconds())
	before := t.cpu()
	t.startLikeRiver()
	return t.finish(count, time.UnixMilli(t.number("SELECT MIN(started_at) FROM belfry_nodes")), before, nil)
}

func (b *bench) taskBurst() {
	count := cmp.Or(*onlyJobs, 1000)
	own := bestOf(func() taskOutcome { return b.burstOfTasks(count) }, byDelay)
	b.result("%d tasks due at one instant: lateness %s", count, own.delays())
	b.compareWithRiver(byDelay, own.delayAgainst, "-measure", "burst", "-jobs", strconv.Itoa(count), "-ahead", burstAhead.String())
}

func (b *bench) burstOfTasks(count int) taskOutcome {
	t := b.newTaskTrial()
	defer t.remove()
	t.startLikeRiver()
	due := time.Now().Add(burstAhead).Truncate(time.Millisecond)
	tasks := make([]job.Task, count)
	for i := range tasks {
		tasks[i] = timedHandler.Task(numbered{int64(i + 1)}, job.TaskOptions{At: due})
	}
	for batch := range slices.Chunk(tasks, taskBatch) {
		must(t.client.EnqueueMany(t.ctx, batch))
	}
	progress("waiting for %d tasks to be due at once", count)
	time.Sleep(time.Until(due))
	return t.finish(count, due, t.cpu(), func(int64) time.Time { return due })
}

// taskFlood starts two ordinary nodes on a backlog, of which half is ready and half is due tomorrow.
func (b *bench) taskFlood() {
	count := cmp.Or(*onlyJobs, 2_000_000)
	t := b.newTaskTrial()
	defer t.remove()
	during(fmt.Sprintf("enqueueing %d tasks", count), func() {
		t.fill(count/2, time.Time{})
		t.fill(count-count/2, time.Now().Add(day))
	})
	t.addJobs("bystander", "remark", 1, everySecond)
	t.start(2)
	admin := t.signIn()

	var overview, tasks []time.Duration
	from := time.Now().Truncate(time.Second).Add(time.Second)
	for ; time.Since(from) < *produceFor; time.Sleep(time.Second) {
		overview, tasks = append(overview, admin.time("/")), append(tasks, admin.time("/tasks"))
	}
	bystander, peak := t.bystanderSince(from), max(peakMegabytes(t.nodes[0].Pid), peakMegabytes(t.nodes[1].Pid))
	t.stop()
	b.result("%d tasks wait, half of them ready, and %d have run by the end: %s; at most %d MB a node; p95 of the overview %v, and of the Tasks page %v",
		count, int64(count)-t.number("SELECT COUNT(*) FROM belfry_queue"), bystander, peak, percentile(overview, 95), percentile(tasks, 95))
}
