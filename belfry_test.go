package belfry_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

func TestAMountedAppRunsItsJobsAndStopsCleanly(t *testing.T) {
	st := testserver.Stores(t)
	before := goleak.IgnoreCurrent()
	var ran atomic.Bool
	tick := job.NewHandler("tick", "Tick", func(ctx context.Context, _ struct{}) error {
		ran.Store(job.From(ctx).JobName == "ticker")
		return nil
	})
	links := make(chan string, 1)
	app, err := belfry.New(belfry.Config{
		DataDir: st.DataDir, MySQL: st.MySQL, Redis: st.Redis, KeyPrefix: st.KeyPrefix,
		BasePath: "/ops/jobs/", PublicURL: "https://example.com/",
		OnSetupLink: func(link string) { links <- link }, Log: slog.New(slog.DiscardHandler),
	}, tick, tick.SystemJob("ticker", job.Cron("* * * * * *", "UTC"), struct{}{}))
	if err != nil {
		t.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/ops/jobs/", app)
	expect := func(target string, status int, location string) {
		t.Helper()
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, target, nil))
		if answer.Code != status || !strings.HasPrefix(answer.Header().Get("Location"), location) {
			t.Errorf("GET %s: %d %v", target, answer.Code, answer.Header())
		}
	}
	expect("/ops/jobs/readyz", http.StatusServiceUnavailable, "")

	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	defer stop()
	stopped := make(chan error, 1)
	go func() { stopped <- app.Run(ctx) }()
	select {
	case <-app.Ready():
	case err := <-stopped:
		t.Fatal(err)
	}
	testserver.Eventually(t, "the job has run and a link is offered", func() bool { return ran.Load() && len(links) > 0 })
	link := <-links
	if !strings.HasPrefix(link, "https://example.com/ops/jobs/setup?token=") {
		t.Errorf("link = %s", link)
	}
	expect(link, http.StatusOK, "")
	expect("/ops/jobs/readyz", http.StatusOK, "")
	expect("/ops/jobs/jobs", http.StatusSeeOther, "/ops/jobs/login")
	expect("/ops/jobs/api/v1/jobs", http.StatusUnauthorized, "")

	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	expect("/ops/jobs/login", http.StatusServiceUnavailable, "")
	if app.Run(t.Context()) == nil || app.Close() != nil {
		t.Error("a stopped App must refuse to run, and close again harmlessly")
	}
	// VerifyNone alone waits too briefly for a loaded machine.
	for deadline := time.Now().Add(time.Minute); goleak.Find(before) != nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	goleak.VerifyNone(t, before)
}

func TestNewReportsEveryMistakeBeforeTouchingTheStores(t *testing.T) {
	nothing := func(context.Context, struct{}) error { return nil }
	good := job.NewHandler("good", "Good", nothing)
	dir := filepath.Join(t.TempDir(), "data")
	_, err := belfry.New(belfry.Config{DataDir: dir, BasePath: "/:id"},
		job.NewHandler("bad key", "Bad", nothing), good, good.SystemJob("nightly", job.Cron("0 25 * * *", "UTC"), struct{}{}))
	for _, want := range []string{"base-path", "bad key", "nightly"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is missing from: %v", want, err)
		}
	}
	if _, err := os.Stat(dir); err == nil {
		t.Error("the data folder was made")
	}
}
