package main

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"
)

const (
	day     = 24 * time.Hour
	hotJobs = 4 // These have half of all history.
)

// fill gives jobs 100 executions each on average, over the 29 days up to now. One in a hundred has
// failed, none of them the hottest job's but for ten. Some filters match only those ten.
func (in *installation) fill(jobs int) {
	in.addJobs("bench", "noop", jobs, notSoon)
	in.exec("CREATE TABLE numbered (n INT PRIMARY KEY) SELECT ROW_NUMBER() OVER (ORDER BY id) - 1 AS n, id, name FROM belfry_jobs")
	in.addHistory(1<<40, jobs*100, time.Now().Add(-29*day), time.Now().Add(-time.Hour))
	in.exec(`UPDATE belfry_executions SET status = 'FAILED', node = 'gone', triggered_by = 'catch_up', mishap = CONCAT('FAILED ', job_id)
		WHERE job_id = (SELECT id FROM numbered WHERE n = 0) ORDER BY listed_at LIMIT 10`)
	in.exec("INSERT INTO belfry_incidents (job_id, closed_at, cause, execution_id, opened_at, closed_by, untold) SELECT id, 0, 'failed', 1, 1, 0, 0 FROM numbered WHERE n % 100 = 50")
	in.exec("ANALYZE TABLE belfry_executions, belfry_attempts, belfry_jobs, belfry_marks")
}

func (in *installation) addHistory(firstID int64, count int, from, to time.Time) {
	const batch = 100_000
	jobs := in.number("SELECT COUNT(*) FROM numbered")
	for start := 0; start < count; start += batch {
		in.exec(fmt.Sprintf(`INSERT INTO belfry_executions (id, job_id, listed_at, manual_id, job_name, job_group, handler, params, one_off,
				triggered_by, actor, status, reason, blocker_id, due_count, scheduled_at, last_scheduled_at, started_at, finished_at, node,
				attempt, attempt_started_at, progress_done, progress_total, unresponsive, summary, result, mishap, reach)
			SELECT %[1]d + seq, numbered.id, at, 0, name, 'bench', 'noop', '{}', '', 'schedule', '', status, IF(skipped, 'overlap', ''), 0, 1 + skipped,
				at, at + 1000 * skipped, at + 5, at + 5 + seq %% 900, IF(seq %% 3 = 0, 'a', 'b'), 1, at + 5, 0, 0, FALSE, IF(failed, 'connection refused', ''), '',
				IF(status = 'SUCCESS', '', CONCAT(status, ' ', numbered.id)), 3 * skipped
			FROM (SELECT seq, %[2]d + seq * %[3]d AS at, seq %% 100 = 51 AS failed, seq %% 20 = 13 AS skipped,
				CASE WHEN seq %% 100 = 51 THEN 'FAILED' WHEN seq %% 20 = 13 THEN 'SKIPPED' ELSE 'SUCCESS' END AS status,
				IF(seq %% 2 = 0, seq DIV 2 %% %[4]d, %[4]d + seq DIV 2 %% (%[5]d - %[4]d)) AS job FROM seq_%[6]d_to_%[7]d) AS made
			STRAIGHT_JOIN numbered ON n = job`,
			firstID, from.UnixMilli(), to.Sub(from).Milliseconds()/int64(count), hotJobs, jobs, start, start+batch-1))
		in.exec(`INSERT INTO belfry_attempts (execution_id, number, status, node, started_at, finished_at, error)
			SELECT id, 1, status, node, started_at, finished_at, summary FROM belfry_executions WHERE id BETWEEN ? AND ? AND status = 'FAILED'`,
			firstID+int64(start), firstID+int64(start+batch-1))
	}
}

// pages gives the address of every page and filter that reads jobs or history, by a name.
func (in *installation) pages() map[string]string {
	hot, cold := in.number("SELECT id FROM numbered WHERE n = 0"), in.number("SELECT id FROM numbered WHERE n = 77")
	oldest := in.number("SELECT MIN(listed_at) FROM belfry_executions")
	cursor := func(format string, args ...any) string {
		return "cursor=" + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, format, args...))
	}
	at := func(ago time.Duration) string {
		return url.QueryEscape(time.Now().Add(-ago).UTC().Format("2006-01-02T15:04"))
	}
	lastExecutions := cursor(`{"t":%d,"i":1}`, oldest+time.Minute.Milliseconds())
	pages := map[string]string{
		"overview": "/", "nodes": "/nodes", "handlers": "/handlers", "audit": "/audit", "job form": "/jobs/new",
		"timeline": "/jobs/timeline", "timeline of a week": "/jobs/timeline?span=week",
		"tasks": "/tasks", "calendars": "/calendars", "pools": "/pools", "freezes": "/freezes",
		"alerts": "/alerts", "secrets": "/secrets", "group limits": "/group-limits",
		"execution":                    fmt.Sprint("/executions/", int64(1<<40+51)),
		"jobs, last page":              "/jobs?" + cursor(`{"n":"job-%06d"}`, in.number("SELECT COUNT(*) - 40 FROM numbered")),
		"executions, last page":        "/executions?" + lastExecutions,
		"executions, a period":         "/executions?from=" + at(15*day) + "&to=" + at(14*day),
		"executions, none in a period": "/executions?trigger=schedule&from=" + at(-time.Hour),
	}
	for name, id := range map[string]int64{"hot": hot, "cold": cold} {
		pages[name+" job"] = fmt.Sprint("/jobs/", id)
		pages[name+" job, why"] = fmt.Sprint("/jobs/", id, "/why?at=", at(15*day))
		pages[name+" job's backfills"] = fmt.Sprint("/jobs/", id, "/backfills")
		pages[name+" job's executions"] = fmt.Sprint("/executions?job_id=", id)
		pages[name+" job's failures"] = fmt.Sprint("/executions?status=FAILED&job_id=", id)
		pages[name+" job's last page"] = fmt.Sprint("/executions?job_id=", id, "&", lastExecutions)
	}
	for _, query := range []string{
		"", "q=job-0099", "q=nothing", "q=job", "group=bench", "group=system", "handler=noop", "kind=system", "sort=-name", "sort=next", "sort=-next",
		"sort=created", "sort=-created", "state=enabled", "state=disabled", "state=failing", "state=missed", "state=handler_missing",
		"state=finished", "state=deleted",
	} {
		pages["jobs "+query] = "/jobs?" + query
	}
	for _, query := range []string{
		"", "q=job-000077", "status=SUCCESS", "status=FAILED", "status=SKIPPED", "status=RUNNING", "node=a", "node=gone", "trigger=schedule", "trigger=catch_up",
		"group=bench", "group=system", "status=FAILED&node=a", "status=SUCCESS&node=gone", "status=FAILED&trigger=catch_up", "status=SUCCESS&node=b&trigger=schedule",
	} {
		pages["executions "+query] = "/executions?" + query
	}
	return pages
}

func (in *installation) timePages() map[string]time.Duration {
	browser, p95 := in.signIn(), map[string]time.Duration{}
	for name, path := range in.pages() {
		// The first reading of each comes from disk, or fills what the node keeps.
		if first := browser.time(path); first > 100*time.Millisecond {
			progress("the first reading of %s took %v", name, first.Round(time.Millisecond))
		}
		times := make([]time.Duration, 20)
		for i := range times {
			times[i] = browser.time(path)
		}
		p95[name] = percentile(times, 95)
	}
	return p95
}

func (b *bench) history() {
	jobs := cmp.Or(*onlyJobs, 100_000)
	measure := func(jobs int) (in *installation, p95 map[string]time.Duration) {
		in = b.install()
		during(fmt.Sprintf("making %d jobs and %d executions", jobs, jobs*100), func() { in.fill(jobs) })
		in.start(2)
		time.Sleep(warmUp)
		during("timing pages", func() { p95 = in.timePages() })
		return in, p95
	}
	small, tenth := measure(jobs / 10)
	small.remove()
	in, full := measure(jobs)
	defer in.remove()

	names := slices.SortedFunc(maps.Keys(full), func(a, b string) int { return cmp.Compare(full[b], full[a]) })
	slow, grown := 0, 0
	for _, name := range names {
		progress("%-52s p95 %8v, and %8v with a tenth", name, full[name], tenth[name])
		if full[name] > 100*time.Millisecond {
			slow++
		}
		if full[name] > 2*tenth[name] {
			grown++
		}
	}
	b.result("%d pages and filters with %d executions and %d jobs: p95 of the slowest %v (%s), of the median %v; %d over 100 ms; %d over twice their time with a tenth",
		len(names), jobs*100, jobs, full[names[0]], names[0], full[names[len(names)/2]], slow, grown)
	in.erasing(jobs * 10)
}

// erasing prunes executions, then clears as many, while 100 jobs fire.
func (in *installation) erasing(count int) {
	browser := in.signIn()
	in.addJobs("bystanders", "noop", 100, everySecond)
	prune := in.number("SELECT id FROM belfry_jobs WHERE handler = 'belfry.prune'")
	browser.post(fmt.Sprintf("/jobs/%d/disable", prune), nil)
	cutOff := time.Now().Add(-31 * day)
	measure := func(what string, erase func()) {
		during("making old history", func() { in.addHistory(1<<30, count, cutOff.Add(-9*day), cutOff) })
		time.Sleep(warmUp)
		from := time.Now()
		during(what, erase)
		to := time.Now()
		time.Sleep(stragglers)
		left := in.number("SELECT COUNT(*) FROM belfry_executions WHERE listed_at < ?", cutOff.UnixMilli())
		in.result("%s %d executions: %.0f a second, %d left; 100 jobs' p99 lateness meanwhile %v",
			what, count, float64(count)/to.Sub(from).Seconds(), left, in.examine("bystanders", from, to, 0).p99)
	}
	measure("Pruning", func() {
		browser.post(fmt.Sprintf("/jobs/%d/run", prune), nil)
		for in.number("SELECT COUNT(*) FROM belfry_queue WHERE job_id = ?", prune) > 0 {
			time.Sleep(100 * time.Millisecond)
		}
	})
	measure("Clearing", func() {
		browser.post("/executions/clear?to="+cutOff.Add(time.Hour).UTC().Format("2006-01-02T15:04"), nil)
	})
}
