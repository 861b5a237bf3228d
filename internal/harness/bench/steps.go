package main

import (
	"fmt"
	"time"
)

// steps measures the time from one step's end to the next one's start, along a chain that runs once a second.
func (b *bench) steps() {
	const length, nodes = 10, 3
	in := b.install()
	defer in.remove()
	in.start(nodes)
	in.addJobs("bench", "noop", length, func(i int) string {
		if i == 0 {
			return everySecond(i)
		}
		return fmt.Sprintf("kind: after, jobs: [job-%06d]", i-1)
	})
	time.Sleep(warmUp)
	from := time.Now().Truncate(time.Second).Add(time.Second)
	during("running a chain of steps", func() { time.Sleep(time.Until(from.Add(window + stragglers))) })
	in.stop()

	// A job's name ends in its place in the chain.
	const query = `SELECT later.started_at - earlier.finished_at FROM belfry_executions later
		JOIN belfry_executions earlier ON earlier.root_id = later.root_id AND RIGHT(earlier.job_name, 6) + 1 = RIGHT(later.job_name, 6) + 0
		WHERE later.triggered_by = 'after' AND later.status = 'SUCCESS' AND later.listed_at >= ? AND later.listed_at < ?`
	var waits []time.Duration
	for _, ms := range in.numbers(query, from.UnixMilli(), from.Add(window).UnixMilli()) {
		waits = append(waits, time.Duration(ms)*time.Millisecond)
	}
	b.result("steps: %d of %d ran on %d nodes; from one's end to the next one's start p50 %v, p99 %v (the target is under 50ms)",
		len(waits), (length-1)*int(window.Seconds()), nodes, percentile(waits, 50), percentile(waits, 99))
}
