package main

import (
	"cmp"
	"fmt"
	"time"
)

// parts times executions of no-op parts from their start to their outcome, and then the pages that show them.
func (b *bench) parts() {
	const rounds = 5
	count := cmp.Or(*onlyJobs, 10_000)
	in := b.install()
	defer in.remove()
	in.importJobs(fmt.Sprintf("version: 2\njobs:\n  - {name: wide, group: parts, handler: noop, schedule: {kind: manual}, fan_out: {shards: %d}}\n", count))
	in.start(3)
	admin, jobID := in.signIn(), in.number("SELECT id FROM belfry_jobs WHERE name = 'wide'")

	var lengths []time.Duration
	before := in.cpu()
	during(fmt.Sprintf("running %d parts, %d times", count, rounds), func() {
		for round := range int64(rounds) {
			admin.post(fmt.Sprintf("/jobs/%d/run", jobID), nil)
			for in.number("SELECT COUNT(*) FROM belfry_executions WHERE job_id = ? AND finished_at > 0", jobID) <= round {
				time.Sleep(50 * time.Millisecond)
			}
		}
	})
	used := in.cpu().perRun(before, rounds*count)
	for _, length := range in.numbers("SELECT finished_at - listed_at FROM belfry_executions WHERE job_id = ?", jobID) {
		lengths = append(lengths, time.Duration(length)*time.Millisecond)
	}
	succeeded := in.number("SELECT COUNT(*) FROM belfry_parts WHERE status = 'SUCCESS' AND attempt = 1")
	page := admin.time(fmt.Sprint("/executions/", in.number("SELECT MAX(id) FROM belfry_executions WHERE job_id = ?", jobID)))
	b.result("%d no-op parts on 3 nodes: median %v, longest %v; %d of %d succeeded at the first attempt, on %d nodes; their page takes %v. %s",
		count, percentile(lengths, 50), percentile(lengths, 100), succeeded, rounds*count,
		in.number("SELECT COUNT(DISTINCT node) FROM belfry_parts"), page.Round(time.Millisecond), used)
}
