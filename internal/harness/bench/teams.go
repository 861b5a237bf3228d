package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

const teamCount = 200

// teams times the same pages for an admin and for an editor of one group among many.
func (b *bench) teams() {
	jobs := cmp.Or(*onlyJobs, 100_000)
	in := b.install()
	defer in.remove()
	during(fmt.Sprintf("making %d jobs in %d groups, and %d executions", jobs, teamCount, jobs*10), func() { in.fillTeams(jobs) })
	// The first group has one of the jobs that make half of all history, and the other has none.
	teams := []string{"team-000", "team-077"}
	for _, team := range teams {
		cmd := in.command("user", "add", team, "--role", "editor", "--group", team)
		cmd.Stdin, cmd.Stderr = strings.NewReader(password), nil
		must(cmd.Output())
	}
	in.start(1)
	time.Sleep(warmUp)

	for _, team := range teams {
		ofTeam, ofAdmin := in.timeBesideAdmin(team)
		names := slices.SortedFunc(maps.Keys(ofTeam), func(a, b string) int { return cmp.Compare(ofTeam[b], ofTeam[a]) })
		for _, name := range names {
			progress("%-32s median %8v for %s, and %8v for an admin", name, ofTeam[name], team, ofAdmin[name])
		}
		admins := slices.Collect(maps.Values(ofAdmin))
		b.result("%d pages with %d jobs in %d groups, for an editor of %s: the slowest takes %v (%s), the median %v; for an admin %v and %v",
			len(names), jobs, teamCount, team, ofTeam[names[0]], names[0], percentile(slices.Collect(maps.Values(ofTeam)), 50),
			percentile(admins, 100), percentile(admins, 50))
	}
}

func (in *installation) fillTeams(jobs int) {
	var file strings.Builder
	file.WriteString("version: 1\njobs:\n")
	for i := range jobs {
		fmt.Fprintf(&file, " - {name: job-%06d, group: team-%03d, handler: noop, schedule: {%s}}\n", i, i%teamCount, notSoon(i))
	}
	in.importJobs(file.String())
	in.exec("CREATE TABLE numbered (n INT PRIMARY KEY) SELECT ROW_NUMBER() OVER (ORDER BY name) - 1 AS n, id, name FROM belfry_jobs WHERE handler = 'noop'")
	in.addHistory(1<<40, max(jobs*10, 100_000), time.Now().Add(-29*day), time.Now())
	in.exec("ANALYZE TABLE belfry_executions, belfry_attempts, belfry_jobs, belfry_marks")
}

// timeBesideAdmin gives each page's median time for both. They take turns, so that they meet the same load.
func (in *installation) timeBesideAdmin(user string) (ofUser, ofAdmin map[string]time.Duration) {
	ago := func(d time.Duration) string {
		return url.QueryEscape(time.Now().Add(-d).UTC().Format("2006-01-02T15:04"))
	}
	pages := map[string]string{"/executions, a period": "/executions?from=" + ago(15*day) + "&to=" + ago(14*day)}
	for _, path := range []string{
		"/", "/jobs", "/jobs?q=job-0", "/jobs?sort=next", "/jobs?state=failing", "/jobs/new", "/handlers", "/executions",
		"/executions?status=FAILED", "/executions?status=SUCCESS", "/executions?status=RUNNING", "/executions?node=a", "/executions?trigger=manual",
	} {
		pages[path] = path
	}
	member, admin := in.signInAs(user), in.signIn()
	ofUser, ofAdmin = map[string]time.Duration{}, map[string]time.Duration{}
	for name, path := range pages {
		var own, admins []time.Duration
		for range 15 {
			own, admins = append(own, member.time(path)), append(admins, admin.time(path))
		}
		ofUser[name], ofAdmin[name] = percentile(own, 50), percentile(admins, 50)
	}
	return ofUser, ofAdmin
}
