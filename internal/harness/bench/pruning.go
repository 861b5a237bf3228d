package main

import (
	"fmt"
	"net/url"
	"time"
)

// pruning finds the most jobs that can fire every second while history is pruned as fast as they write it.
// That is the lasting state of an installation, once it is as old as its retention.
func (b *bench) pruning() {
	pruned := map[int]int{}
	most, t := capacity(7000, 1000, 1, func(jobs int) trial {
		t, perSecond := b.fireWhilePruning(jobs)
		pruned[jobs] = perSecond
		if perSecond < jobs {
			return trial{}
		}
		return t
	})
	b.result("Jobs firing every second while pruning keeps up: %d, with %d pruned a second (%v)", most, pruned[most], t)
}

func (b *bench) fireWhilePruning(jobs int) (t trial, prunedPerSecond int) {
	const expired = 600_000 // More than the window is enough for.
	in := b.install()
	defer in.remove()
	in.env = append(in.env, "BELFRY_KEEP_LATEST=1", "BELFRY_GRACE=1s")
	in.start(2)
	in.addJobs("bench", "noop", jobs, notSoon)
	in.exec("CREATE TABLE numbered (n INT PRIMARY KEY) SELECT ROW_NUMBER() OVER (ORDER BY id) - 1 AS n, id, name FROM belfry_jobs WHERE handler = 'noop'")
	cutOff := time.Now().Add(-31 * day)
	during("making old history", func() { in.addHistory(1<<30, expired, cutOff.Add(-day), cutOff) })
	in.addJobs("firing", "noop", jobs, everySecond)
	time.Sleep(warmUp)

	in.signIn().post(fmt.Sprintf("/jobs/%d/run", in.number("SELECT id FROM belfry_jobs WHERE handler = 'belfry.prune'")), url.Values{})
	from := time.Now()
	t = in.watch("firing", jobs)
	left := in.number("SELECT COUNT(*) FROM belfry_executions WHERE listed_at < ?", cutOff.UnixMilli())
	prunedPerSecond = int(float64(expired-left) / in.stoppedAt.Sub(from).Seconds())
	progress("%d jobs a second, and %d pruned a second: %v", jobs, prunedPerSecond, t)
	return t, prunedPerSecond
}
