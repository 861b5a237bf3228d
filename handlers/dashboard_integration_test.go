//go:build integration

package handlers_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

type dashboardQuery struct{ Expr, LegendFormat string }

// dashboardQueries lists those of the panels, and those of the variables as PromQL.
func dashboardQueries(p *portaltest.Portal) (queries []dashboardQuery) {
	text, err := os.ReadFile("../docs/belfry.dashboard.json")
	p.Must(err)
	var dashboard struct {
		Panels     []struct{ Targets []dashboardQuery }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	p.Must(json.Unmarshal(text, &dashboard))
	for _, panel := range dashboard.Panels {
		queries = append(queries, panel.Targets...)
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			asPromQL := regexp.MustCompile(`^label_values\((\w+), (\w+)\)$`).ReplaceAllString(variable.Query, "count by (${2}) (${1}{})")
			queries = append(queries, dashboardQuery{Expr: asPromQL})
		}
	}
	return queries
}

var (
	selector = regexp.MustCompile(`(\w+)\{(.*?)\}`)
	matcher  = regexp.MustCompile(`(\w+)="[^"]*"`)
	grouping = regexp.MustCompile(`\bby \((.*?)\)`)
	inLegend = regexp.MustCompile(`\{\{(\w+)\}\}`)
	// syntax is all of a query that is not a selector, and names no label that grouping misses.
	syntax = regexp.MustCompile(`\w+ by \(.*?\)|\w+\(|\[\$__rate_interval\]|\bor\b|[\d.,()*/> -]`)
	// addedByPrometheus are the labels that a scrape gives every series.
	addedByPrometheus = []string{"job", "instance"}
)

// faults lists what a query names and a node's metrics lack.
func (q dashboardQuery) faults(metrics string) (faults []string) {
	if rest := syntax.ReplaceAllString(selector.ReplaceAllString(q.Expr, ""), ""); rest != "" {
		faults = append(faults, fmt.Sprintf("this test cannot check %q: give each metric a selector", rest))
	}
	var grouped, shown []string
	for _, match := range grouping.FindAllStringSubmatch(q.Expr, -1) {
		grouped = append(grouped, strings.Split(match[1], ", ")...)
	}
	for _, match := range inLegend.FindAllStringSubmatch(q.LegendFormat, -1) {
		if shown = append(shown, match[1]); len(grouped) > 0 && !slices.Contains(grouped, match[1]) {
			faults = append(faults, "its legend has "+match[1]+", which it aggregates away")
		}
	}
	for _, selected := range selector.FindAllStringSubmatch(q.Expr, -1) {
		series := strings.Join(regexp.MustCompile(`(?m)^`+selected[1]+`[{ ].*`).FindAllString(metrics, -1), "\n")
		if series == "" {
			faults = append(faults, selected[1]+" is not served")
		}
		requireLabel := func(label, text string) {
			if !slices.Contains(addedByPrometheus, label) && !strings.Contains(series, "{"+text) && !strings.Contains(series, ","+text) {
				faults = append(faults, selected[1]+" has no "+text)
			}
		}
		for _, label := range slices.Concat(grouped, shown) {
			requireLabel(label, label+"=")
		}
		for _, match := range matcher.FindAllStringSubmatch(selected[2], -1) {
			requireLabel(match[1], match[0])
		}
		if rest := strings.Trim(matcher.ReplaceAllString(selected[2], ""), ", "); rest != "" {
			faults = append(faults, fmt.Sprintf("this test cannot check the matcher %q", rest))
		}
	}
	return faults
}

func TestTheDashboardNamesOnlyWhatANodeServesInQueriesThatPrometheusAccepts(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	_, err := p.Alerts.CreateChannel(t.Context(), alert.Definition{Settings: alert.Settings{Name: "a", Kind: alert.Webhook, AllJobs: true}, URL: p.URL})
	p.Must(err)
	_, err = p.Scheduler.CreatePool(p.As("dana"), scheduler.PoolDefinition{Name: "warehouse", Limit: 1})
	p.Must(err)
	_, err = p.Scheduler.Enqueue(p.As("dana"), scheduler.TaskSpec{Handler: "demo.noop"})
	p.Must(err)
	metrics := newScraper(t, p, "prometheus", "support").sees("belfry_job_last_success_timestamp_seconds", "belfry_pool_limit", "belfry_task_oldest_ready_seconds")

	for _, wrong := range []dashboardQuery{
		{Expr: `belfry_job{}`}, {Expr: `belfry_running`}, {Expr: `belfry_jobs{state="paused"}`}, {Expr: `belfry_jobs{state=~"p.*"}`},
		{Expr: `sum by (pool) (belfry_jobs{})`}, {Expr: `belfry_jobs{}`, LegendFormat: "{{pool}}"},
	} {
		if len(wrong.faults(metrics)) == 0 {
			t.Errorf("%+v passes", wrong)
		}
	}
	queries := dashboardQueries(p)
	if len(queries) < 20 {
		t.Fatalf("only %d queries were found", len(queries))
	}
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for i, query := range queries {
		for _, fault := range query.faults(metrics) {
			t.Errorf("%s: %s", query.Expr, fault)
		}
		rules += fmt.Sprintf("  - {record: query_%d, expr: %q}\n", i, strings.ReplaceAll(query.Expr, "$__rate_interval", "5m"))
	}
	file := filepath.Join(t.TempDir(), "rules.yml")
	p.Must(os.WriteFile(file, []byte(rules), 0o600))
	if output, err := exec.CommandContext(t.Context(), "promtool", "check", "rules", file).CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
}
