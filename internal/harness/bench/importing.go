package main

import (
	"fmt"
	"time"
)

// importing times the command line beside a node that runs a job every second.
func (b *bench) importing() {
	for _, stores := range []struct {
		name    string
		install func() *installation
	}{{"MariaDB", b.install}, {"the embedded stores", b.installEmbedded}} {
		for _, jobs := range []int{10_000, 100_000} {
			in := stores.install()
			in.addJobs("bystanders", "noop", 1, everySecond)
			in.start(1)
			from := time.Now()
			during(fmt.Sprintf("importing %d jobs", jobs), func() { in.addJobs("bench", "noop", jobs, notSoon) })
			took := time.Since(from)
			time.Sleep(stragglers)
			missed := in.number("SELECT SUM(due_count) FROM belfry_executions WHERE status = 'MISSED' AND listed_at >= ?", from.UnixMilli())
			in.remove()
			b.result("Importing %d jobs on %s: %v; a job firing every second missed %d due times", jobs, stores.name, took.Round(100*time.Millisecond), missed)
		}
	}
}
