package main

import (
	"cmp"
	"fmt"
	"time"
)

// overload asks for about three times what the machine can do, for a minute, and then stops asking.
func (b *bench) overload() {
	jobs := cmp.Or(*onlyJobs, 30_000)
	in := b.install()
	defer in.remove()
	in.start(2)
	browser := in.signIn()
	in.addJobs("bystanders", "noop", 100, everySecond)
	from := time.Now().Add(30 * time.Second).Truncate(time.Minute).Add(time.Minute).UTC()
	in.addJobs("flood", "noop", jobs, cron(from.Format("* 4 15 2 1 ?")))
	to := from.Add(time.Minute)
	during("waiting for the flood's minute", func() { time.Sleep(time.Until(from)) })

	var pages []time.Duration
	during(fmt.Sprintf("offering %d due times a second", jobs), func() {
		for ; time.Now().Before(to); time.Sleep(time.Second) {
			pages = append(pages, browser.time("/"), browser.time("/jobs"), browser.time("/executions"))
		}
	})
	for in.number("SELECT COUNT(*) FROM belfry_marks WHERE next_due_at < ?", to.UnixMilli()) > 0 {
		time.Sleep(200 * time.Millisecond)
	}
	recovered, peak := time.Since(to), max(peakMegabytes(in.nodes[0].Pid), peakMegabytes(in.nodes[1].Pid))
	time.Sleep(stragglers)
	afterwards := in.watch("bystanders", 100)

	total := func(condition string) int64 {
		return in.number("SELECT SUM(due_count) FROM belfry_executions WHERE job_group = 'flood' AND " + condition)
	}
	ran, overloaded, skipped, all := total("status = 'SUCCESS'"), total("reason = 'overloaded'"), total("status = 'SKIPPED'"), total("TRUE")
	b.result("%d jobs a second for a minute: of %d due times %d ran, %d were missed as overloaded, %d were skipped, %d missed for another reason, %d unaccounted for, %d duplicates",
		jobs, jobs*60, ran, overloaded, skipped, all-ran-overloaded-skipped, int64(jobs*60)-all, total("attempt > 1"))
	b.result("  meanwhile at most %d MB a node, and pages p95 %v; the backlog cleared in %v, and 100 other jobs then had p99 lateness %v",
		peak, percentile(pages, 95), recovered.Round(100*time.Millisecond), afterwards.p99)
}
