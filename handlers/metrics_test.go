package handlers_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

type scraper struct {
	*portaltest.Portal
	t     *testing.T
	token string
}

func newScraper(t *testing.T, p *portaltest.Portal, name string, roles ...string) scraper {
	_, token, err := p.Access.IssueToken(t.Context(), rbac.NewToken{UserID: p.AddUser(name, roles...).ID, Name: "prometheus"})
	p.Must(err)
	return scraper{p, t, token}
}

func (s scraper) scrape() (status int, body string) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+"/metrics", nil)
	s.Must(err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	s.Must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	s.Must(err)
	return response.StatusCode, string(text)
}

func (s scraper) sees(lines ...string) (body string) {
	s.t.Helper()
	for _, line := range lines {
		testserver.Eventually(s.t, "the metrics have "+line, func() bool {
			_, body = s.scrape()
			return strings.Contains(body, "\n"+line)
		})
	}
	return body
}

func TestMetricsTellWhatHappened(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{BasePath: "/ops"})
	s := newScraper(t, p, "prometheus", "support")
	p.Must(p.Access.CreateRole(t.Context(), rbac.Role{Name: "auditor", Permissions: []rbac.Permission{rbac.AuditList}}))
	for other, want := range map[scraper]int{{p, t, ""}: 401, {p, t, s.token + "x"}: 401, newScraper(t, p, "auditor", "auditor"): 403} {
		if status, body := other.scrape(); status != want || strings.Contains(body, "belfry_") {
			t.Errorf("got %d, want %d: %s", status, want, body)
		}
	}

	flaky := p.AddJob(`say "hi"`, "demo.noop", nil)
	p.Run(flaky.ID)
	success := p.Run(flaky.ID)
	flaky.Handler = "demo.fail"
	_, err := p.Scheduler.UpdateJob(t.Context(), flaky.ID, 0, flaky.Definition)
	p.Must(err)
	_, err = p.Scheduler.EnableJob(t.Context(), flaky.ID)
	p.Must(err)
	p.Run(flaky.ID)
	p.Begin(p.AddJob("long", "demo.progress", params.Values{"duration": "1h"}).ID)
	s.sees(
		`belfry_outcomes_total{status="FAILED"} 1`, `belfry_attempt_duration_seconds_count{handler="demo.noop"} 2`,
		`belfry_jobs_in_trouble{cause="failed"} 1`, `belfry_running 1`, `belfry_leader 1`, `belfry_claiming 1`, `belfry_store_up{store="redis"} 1`,
		fmt.Sprintf(`belfry_job_last_success_timestamp_seconds{job_group="default",job_name="say \"hi\""} %g`, float64(success.FinishedAt.UnixMilli())/1000),
		`belfry_job_last_success_timestamp_seconds{job_group="default",job_name="long"} 0`,
	)

	often := p.AddJob("often", "demo.noop", nil, func(d *scheduler.Definition) { d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"} })
	_, err = p.Scheduler.EnableJob(t.Context(), often.ID)
	p.Must(err)
	testserver.Eventually(t, "lateness is measured", func() bool {
		return !strings.Contains(s.sees("belfry_lateness_seconds_count"), "belfry_lateness_seconds_count 0")
	})
}

func TestMetricsIncludeGosRuntime(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	newScraper(t, p, "prometheus", "support").sees("# TYPE go_goroutines gauge", "# TYPE go_memstats_heap_inuse_bytes gauge")
}

func TestJobSeriesAreBoundedAndTroubleComesFirst(t *testing.T) {
	many := make([]job.Definition, scheduler.JobSeriesLimit+8)
	handler := job.NewHandler("idle", "", func(context.Context, struct{}) error { return nil })
	for i := range many {
		many[i] = handler.SystemJob(fmt.Sprint("job", i), job.Manual(), struct{}{})
	}
	p := portaltest.Start(t, portaltest.Options{Definitions: append(many, handler)})
	last := p.AddJob("zzz", "demo.fail", nil)
	_, err := p.Scheduler.EnableJob(t.Context(), last.ID)
	p.Must(err)
	p.Run(last.ID)
	body := newScraper(t, p, "prometheus", "support").sees("belfry_jobs_without_series 10")
	if got := strings.Count(body, "\nbelfry_job_last_success"); got != scheduler.JobSeriesLimit || !strings.Contains(body, `job_name="zzz"`) {
		t.Errorf("got %d series, or not the failing job's", got)
	}
}
