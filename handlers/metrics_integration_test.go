//go:build integration

package handlers_test

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

func TestPrometheusAcceptsTheMetricsAndTheDocumentedRules(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	_, err := p.Alerts.CreateChannel(t.Context(), alert.Definition{Settings: alert.Settings{Name: "a", Kind: alert.Webhook, AllJobs: true}, URL: p.URL})
	p.Must(err)
	_, err = p.Scheduler.CreatePool(p.As("dana"), scheduler.PoolDefinition{Name: "warehouse", Limit: 1})
	p.Must(err)
	_, err = p.Scheduler.Enqueue(p.As("dana"), scheduler.TaskSpec{Handler: "demo.noop"})
	p.Must(err)
	metrics := newScraper(t, p, "prometheus", "support").sees("belfry_jobs", "belfry_pool_limit", "belfry_task_oldest_ready_seconds")
	for _, args := range []string{"check metrics", "check rules ../docs/belfry.rules.yml", "test rules testdata/rules_test.yml"} {
		promtool := exec.CommandContext(t.Context(), "promtool", strings.Fields(args)...)
		promtool.Stdin = strings.NewReader(metrics)
		if output, err := promtool.CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", args, err, output)
		}
	}
	for _, file := range []string{"../docs/belfry.rules.yml", "../docs/deployment.md"} {
		text, err := os.ReadFile(file)
		p.Must(err)
		for _, name := range regexp.MustCompile(`belfry_\w+`).FindAllString(string(text), -1) {
			if !strings.Contains(metrics, "\n"+name) {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
}

func TestAKnownScraperHearsThatTheDatabaseIsDown(t *testing.T) {
	database := testserver.StartMySQL(t)
	dsn, err := database.NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{Stores: testserver.Connect(t, stores.Config{MySQL: dsn, Redis: testserver.StartRedis(t).URL()})})
	known, stranger := newScraper(t, p, "prometheus", "support"), newScraper(t, p, "new", "support")
	known.sees(`belfry_store_up{store="sql"} 1`)
	database.Kill()
	known.sees(`belfry_store_up{store="sql"} 0`, "belfry_claiming 0")
	if status, _ := stranger.scrape(); status != http.StatusServiceUnavailable {
		t.Errorf("a token that could not be checked got %d", status)
	}
}
