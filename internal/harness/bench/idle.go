package main

import (
	"fmt"
	"time"
)

func (b *bench) idle() {
	b.result("A node with 5 jobs, on the embedded stores: %s", b.installEmbedded().idleWith(5))
	b.result("A node with 5 jobs: %s", b.install().idleWith(5))
	b.result("A node with 100,000 jobs, each with its own schedule: %s", b.install().idleWith(100_000))
}

// idleWith starts a node on enabled jobs of which none is due.
func (in *installation) idleWith(jobs int) string {
	defer in.remove()
	during(fmt.Sprintf("importing %d jobs", jobs), func() { in.addJobs("bench", "noop", jobs, notSoon) })
	in.start(1)
	time.Sleep(warmUp)
	before := in.cpu()
	time.Sleep(window)
	after, n := in.cpu(), in.nodes[0]
	share := func(now, then time.Duration) float64 { return 100 * (now - then).Seconds() / window.Seconds() }
	return fmt.Sprintf("ready in %v, at most %d MB, %.1f%% of a core (MariaDB %.1f%%)",
		n.readyIn.Round(10*time.Millisecond), peakMegabytes(n.Pid), share(after.nodes, before.nodes), share(after.sql, before.sql))
}
