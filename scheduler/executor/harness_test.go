package executor_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

const token = "the-token-of-the-tests"

// impatient is for the tests in which a run is to be lost.
var impatient = executor.Settings{Patience: 400 * time.Millisecond}

type cluster struct {
	*testing.T
	ctx    context.Context
	stores *stores.Stores
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	cfg := testserver.Stores(t)
	cfg.SecretKey = seal.NewKey()
	return &cluster{T: t, ctx: authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), ListHistory: authority.AllGroups(), EditJobs: authority.AllGroups()}), stores: testserver.Connect(t, cfg)}
}

type node struct {
	*cluster
	*scheduler.Scheduler
	service *executor.Service
	stop    func()
}

// idle gives a node that answers executors, and takes no work.
func (c *cluster) idle(settings executor.Settings) *node {
	c.Helper()
	settings.Token = cmp.Or(settings.Token, token)
	if settings.Networks == nil {
		settings.Networks = []string{"127.0.0.1"}
	}
	log := slog.New(slog.NewTextHandler(c.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	n := &node{cluster: c}
	var err error
	n.service, err = executor.New(executor.Config{Settings: settings, Stores: c.stores, Now: func() time.Time { return n.Now() }, Log: log})
	c.ok(err)
	n.Scheduler, err = scheduler.New(c.stores, scheduler.Config{Grace: 1, Lease: time.Minute, Log: log}, n.service.Definitions()...)
	c.ok(err)
	return n
}

func (c *cluster) start(settings executor.Settings) *node {
	c.Helper()
	n := c.idle(settings)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { n.service.Run(ctx) })
	running.Go(func() {
		if err := n.Run(ctx); err != nil {
			c.Error(err)
		}
	})
	n.stop = func() {
		cancel()
		running.Wait()
	}
	c.Cleanup(n.stop)
	c.eventually("the node is ready", func() bool { return n.Health().Ready })
	return n
}

func (c *cluster) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) eventually(what string, holds func() bool) {
	c.Helper()
	testserver.Eventually(c, what, holds)
}

func same[T comparable](c *cluster, what string, got, want T) {
	c.Helper()
	if got != want {
		c.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (c *cluster) has(text, piece string) {
	c.Helper()
	if !strings.Contains(text, piece) || strings.Contains(text, token) {
		c.Fatalf("want %q, and no token, in:\n%.2000s", piece, text)
	}
}

func (c *cluster) accepts(reply string) {
	c.Helper()
	if reply != `{"code":200}` {
		c.Errorf("the call was refused: %s", reply)
	}
}

func (n *node) post(call string, header http.Header, body any) string {
	encoded, _ := json.Marshal(body)
	request, response := httptest.NewRequestWithContext(n.ctx, http.MethodPost, "/", bytes.NewReader(encoded)), httptest.NewRecorder()
	request.Header = header
	n.service.ServeCall(response, request, call)
	return strings.TrimSpace(response.Body.String())
}

func define(handler, param string, edits ...func(*scheduler.Definition)) scheduler.Definition {
	d := scheduler.NewDefinition()
	d.Name, d.Handler, d.Schedule = handler, executor.Key, schedule.Spec{Kind: schedule.Manual}
	d.Params = params.Values{"app": "billing", "handler": handler, "param": param}
	for _, edit := range edits {
		edit(&d)
	}
	return d
}

func (n *node) create(d scheduler.Definition) scheduler.ID {
	n.Helper()
	created, err := n.CreateJob(n.ctx, d)
	n.ok(err)
	return created.ID
}

func (n *node) runNow(jobID scheduler.ID) scheduler.ID {
	n.Helper()
	e, err := n.RunNow(n.ctx, jobID, nil)
	n.ok(err)
	return e.ID
}

// begin makes a job, and runs it.
func (n *node) begin(handler string, edits ...func(*scheduler.Definition)) scheduler.ID {
	n.Helper()
	return n.runNow(n.create(define(handler, "", edits...)))
}

func (n *node) cancel(id scheduler.ID) {
	n.Helper()
	_, err := n.Cancel(n.ctx, id)
	n.ok(err)
}

func (n *node) ends(id scheduler.ID, status scheduler.Status) (e scheduler.Execution) {
	n.Helper()
	n.eventually("the execution ends", func() bool {
		var err error
		e, err = n.Execution(n.ctx, id)
		n.ok(err)
		return e.Status.Finished()
	})
	if e.Status != status {
		n.Fatalf("got %s, want %s: %+v", e.Status, status, e.Attempts)
	}
	return e
}

func (n *node) fails(id scheduler.ID, saying string) {
	n.Helper()
	attempts := n.ends(id, scheduler.Failed).Attempts
	n.has(attempts[len(attempts)-1].Error, saying)
}

// logOf gives the end of an attempt's log.
func (n *node) logOf(id scheduler.ID, attempt int) string {
	n.Helper()
	lines, err := n.Logs(n.ctx, scheduler.LogQuery{ExecutionID: id, Attempt: attempt, FromEnd: true, Limit: 50})
	n.ok(err)
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line.Text + "\n")
	}
	return text.String()
}

func (n *node) logs(id scheduler.ID, attempt int, text string) {
	n.Helper()
	n.eventually("the log has "+text, func() bool { return strings.Contains(n.logOf(id, attempt), text) })
}

func retried(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = 1, time.Millisecond }
