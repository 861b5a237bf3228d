package docs_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

type Cleanup struct {
	Bucket string `json:"bucket" label:"Bucket" options:"tmp,exports" required:"true"`
	Days   int    `json:"days" label:"Days to keep" default:"30" min:"1" max:"365"`
}

var cleanup = job.NewHandler("files.cleanup", "Delete old files", func(ctx context.Context, p Cleanup) error {
	run := job.From(ctx)
	cutoff := run.ScheduledAt.AddDate(0, 0, -p.Days)
	run.Log.Info("deleting", "bucket", p.Bucket, "before", cutoff)
	deleted, err := purge(ctx, p.Bucket, cutoff, run.Progress) // Your own code.
	run.SetResult(fmt.Sprintf("Deleted %d files", deleted))
	return err
})

var nightly = cleanup.SystemJob("nightly-cleanup", job.Cron("0 0 2 * * ?", "Asia/Shanghai"),
	Cleanup{Bucket: "tmp", Days: 7}, job.Retry(3, time.Minute))

func main() { belfry.Main(cleanup, nightly) }

var _ = main

func purge(_ context.Context, _ string, _ time.Time, progress func(done, total int64)) (int, error) {
	progress(12, 12)
	return 12, nil
}

func (p Cleanup) Validate() error {
	if p.Bucket == "exports" && p.Days < 7 {
		return job.InvalidParam("days", "must be at least 7 for exports")
	}
	return nil
}

var timed = job.Middleware(func(ctx context.Context, next func(context.Context) error) error {
	start := time.Now()
	err := next(ctx)
	job.From(ctx).Log.Debug("finished", "took", time.Since(start))
	return err
})

func TestCleanup(t *testing.T) {
	result := jobtest.Run(t, cleanup, Cleanup{Bucket: "tmp", Days: 7})
	if result.Err != nil || result.Text != "Deleted 12 files" {
		t.Errorf("got %+v", result)
	}
}

func TestNightly(t *testing.T) {
	if result := jobtest.RunJob(t, cleanup, nightly); result.Err != nil {
		t.Error(result.Err)
	}
}

func TestValidateAndMiddleware(t *testing.T) {
	if result := jobtest.Run(t, cleanup, Cleanup{Bucket: "exports", Days: 1}); !result.Permanent {
		t.Errorf("got %+v", result)
	}
	if result := jobtest.Run(t, cleanup, Cleanup{Bucket: "tmp"}, jobtest.Middleware(timed)); len(result.Log) != 2 {
		t.Errorf("got %+v", result)
	}
}

func serve(ctx context.Context, mux *http.ServeMux, listener net.Listener, dsn, redisURL string) error {
	app, err := belfry.New(belfry.Config{MySQL: dsn, Redis: redisURL, BasePath: "/jobs"}, cleanup, nightly)
	if err != nil {
		return err
	}
	mux.Handle("/jobs/", app)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, ConnState: belfry.LimitConnections()}
	go func() { log.Print(server.Serve(listener)) }()
	defer server.Close()
	return app.Run(ctx) // When ctx ends it drains, and pages answer until it returns.
}

var _ = serve
