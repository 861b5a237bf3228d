package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	warmUp     = 8 * time.Second
	window     = 20 * time.Second
	stragglers = 3 * time.Second
)

// trial is what became of a group's due times in a period. Lateness is the handler's start minus the due time.
type trial struct {
	due, ran, duplicates int
	p50, p99             time.Duration
	cpu                  string
}

func (t trial) keptUp() bool {
	return t.ran > 0 && t.ran == t.due && t.duplicates == 0 && t.p99 < time.Second
}

func (t trial) String() string {
	return fmt.Sprintf("%d of %d ran, %d duplicates, lateness p50 %v, p99 %v; %s", t.ran, t.due, t.duplicates, t.p50, t.p99, t.cpu)
}

func (in *installation) examine(group string, from, to time.Time, due int) trial {
	const period = " FROM belfry_executions WHERE job_group = ? AND listed_at >= ? AND listed_at < ?"
	args := []any{group, from.UnixMilli(), to.UnixMilli()}
	var lateness []time.Duration
	for _, ms := range in.numbers("SELECT started_at - scheduled_at"+period+" AND status = 'SUCCESS'", args...) {
		lateness = append(lateness, time.Duration(ms)*time.Millisecond)
	}
	return trial{
		due: due, ran: len(lateness), p50: percentile(lateness, 50), p99: percentile(lateness, 99),
		duplicates: int(in.number("SELECT COUNT(*)"+period+" AND attempt > 1", args...)),
	}
}

// watch measures jobs that are each due once a second, over the next window.
func (in *installation) watch(group string, jobs int) trial {
	from := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(from))
	before := in.cpu()
	time.Sleep(time.Until(from.Add(window)))
	after := in.cpu()
	time.Sleep(stragglers)
	in.stop()
	t := in.examine(group, from, from.Add(window), jobs*int(window.Seconds()))
	t.cpu = after.perRun(before, t.ran)
	return t
}

func (in *installation) fire(nodes, jobs int, schedule func(int) string) trial {
	defer in.remove()
	in.start(nodes)
	in.addJobs("bench", "noop", jobs, schedule)
	time.Sleep(warmUp)
	t := in.watch("bench", jobs)
	progress("%d jobs a second on %d nodes: %v", jobs, nodes, t)
	return t
}

// search is climb, unless the run has been told how many jobs to try.
func search(guess, step int, keepsUp func(jobs int) bool) int {
	if *onlyJobs != 0 {
		return climb(*onlyJobs, 0, keepsUp)
	}
	return climb(guess, step, keepsUp)
}

// climb goes up from a guess, or comes down from it, to the most jobs that keep up.
func climb(guess, step int, keepsUp func(jobs int) bool) int {
	best, direction := 0, 0
	for jobs := guess; jobs > 0; jobs += direction * step {
		passed := keepsUp(jobs)
		if passed {
			best = jobs
		}
		if direction == 0 {
			direction = map[bool]int{true: 1, false: -1}[passed]
		}
		if step == 0 || passed != (direction > 0) {
			break
		}
	}
	return best
}

// capacity is the most jobs that keep up in any of some tries.
func capacity(guess, step, tries int, try func(jobs int) trial) (int, trial) {
	trials := map[int]trial{}
	most := search(guess, step, func(jobs int) bool {
		for left := tries; left > 0 && !trials[jobs].keptUp(); left-- {
			trials[jobs] = try(jobs)
		}
		return trials[jobs].keptUp()
	})
	return most, trials[most]
}

// bestOf is the first, in an order, of as many tries as the run gives each side.
func bestOf[T any](try func() T, order func(a, b T) int) T {
	results := make([]T, *tries)
	for i := range results {
		results[i] = try()
	}
	return slices.MinFunc(results, order)
}

func (b *bench) steady() {
	most, t := capacity(16_000, 500, *tries, func(jobs int) trial { return b.install().fire(2, jobs, everySecond) })
	b.result("Jobs firing every second, none missed, p99 under 1 s: %d (%v)", most, t)
	if *quartzScript != "" {
		peer := b.quartzCapacity()
		b.result("  tuned Quartz: %d, so Belfry does %.1f times as many", peer, float64(most)/float64(peer))
	}
}

// scattered has no instant at which many jobs are due, so timers are not shared and batches are small.
func (b *bench) scattered() {
	spread := func(i int) string { return fmt.Sprintf("kind: rate, every: 1s, initial_delay: %dms", 1000+i%1000) }
	most, t := capacity(10_000, 1000, 1, func(jobs int) trial { return b.install().fire(2, jobs, spread) })
	b.result("The same, with due times spread over every millisecond: %d (%v)", most, t)
}

func (b *bench) embedded() {
	most, t := capacity(4000, 1000, 1, func(jobs int) trial { return b.installEmbedded().fire(1, jobs, everySecond) })
	b.result("The same on the embedded stores: %d (%v)", most, t)
}

func (b *bench) light() {
	b.result("100 jobs firing every second: %v", b.install().fire(2, 100, everySecond))
}

func (b *bench) growth() {
	for _, nodes := range []int{1, 2, 3, 4} {
		b.result("4,000 jobs a second on %d nodes: %v", nodes, b.install().fire(nodes, 4000, everySecond))
	}
}

func (b *bench) burst() {
	jobs := cmp.Or(*onlyJobs, 10_000)
	t := bestOf(func() trial { return b.burstOf(jobs) }, func(a, b trial) int { return cmp.Or(b.ran-a.ran, cmp.Compare(a.p99, b.p99)) })
	b.result("%d jobs due at one instant: %v", jobs, t)
	if *quartzScript != "" {
		runs := b.quartz("burst", 90*time.Second, slices.Repeat([]int{jobs}, *tries)...)
		peer := slices.MinFunc(runs, func(a, b quartzRun) int { return cmp.Or(a.Missed-b.Missed, cmp.Compare(a.P99, b.P99)) }).p99()
		b.result("  tuned Quartz: p99 %v, which is %.1f times Belfry's", peer, peer.Seconds()/t.p99.Seconds())
	}
}

func (b *bench) burstOf(jobs int) trial {
	in := b.install()
	defer in.remove()
	in.start(2)
	due := time.Now().Add(10*time.Second + time.Duration(jobs)*time.Millisecond).Truncate(time.Second).UTC()
	in.addJobs("bench", "noop", jobs, cron(due.Format("5 4 15 2 1 ?")))
	progress("waiting for %d jobs to be due at once", jobs)
	time.Sleep(time.Until(due))
	before := in.cpu()
	time.Sleep(stragglers)
	for in.number("SELECT COUNT(*) FROM belfry_marks WHERE next_due_at <= ?", due.UnixMilli())+in.number("SELECT COUNT(*) FROM belfry_queue") > 0 {
		time.Sleep(time.Second)
	}
	t := in.examine("bench", due, due.Add(time.Second), jobs)
	t.cpu = in.cpu().perRun(before, t.ran)
	return t
}
