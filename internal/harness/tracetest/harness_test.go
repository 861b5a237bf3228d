package tracetest

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// These name the span of a caller's request.
const (
	callerTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callerSpan  = "00f067aa0ba902b7"
	caller      = "00-" + callerTrace + "-" + callerSpan + "-01"
)

// tell leaves the traceparent of its context as its result.
var tell = job.NewHandler("tell", "Tell", func(ctx context.Context, _ struct{}) error {
	job.From(ctx).SetResult(tracing.Traceparent(ctx))
	return nil
})

func setEnvironment(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

// site is a node that sends to a collector, with a provider of its own as a process has.
type site struct {
	*portaltest.Portal
	*Collector
	t        *testing.T
	provider *tracing.Provider
}

func start(t *testing.T, collector *Collector, options portaltest.Options) site {
	setEnvironment(t, collector.Environment()...)
	provider, err := tracing.FromEnvironment(t.Context(), "v1", slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Close)
	options.TracerProvider, options.NoAgents = provider, true
	return site{Portal: portaltest.Start(t, options), Collector: collector, t: t, provider: provider}
}

// apiOf gives a function that posts as an admin, and decodes the answer.
func apiOf(t *testing.T, p *portaltest.Portal) func(node *portaltest.Portal, path, traceparent, body string, answer any) {
	_, token, err := p.Access.IssueToken(t.Context(), rbac.NewToken{UserID: p.AddUser("root", "admin").ID, Name: "tests"})
	p.Must(err)
	return postWith(t, token)
}

func postWith(t *testing.T, token string) func(node *portaltest.Portal, path, traceparent, body string, answer any) {
	return func(node *portaltest.Portal, path, traceparent, body string, answer any) {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, node.URL+"/api/v1"+path, strings.NewReader(body))
		node.Must(err)
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("traceparent", traceparent)
		response, err := http.DefaultClient.Do(request)
		node.Must(err)
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode >= http.StatusMultipleChoices {
			t.Fatalf("POST %s: %d %s %v", path, response.StatusCode, text, err)
		}
		if answer != nil {
			node.Must(json.Unmarshal(text, answer))
		}
	}
}

func idOf(t *testing.T, text string) (id scheduler.ID) {
	if _, err := fmt.Sscan(text, (*int64)(&id)); err != nil {
		t.Fatal(err)
	}
	return id
}

func outcomeOf(t *testing.T, p *portaltest.Portal, id scheduler.ID) (e scheduler.Execution) {
	t.Helper()
	testserver.Eventually(t, "the execution has finished", func() bool {
		var err error
		e, err = p.Scheduler.Execution(t.Context(), id)
		p.Must(err)
		return e.Status.Finished()
	})
	return e
}

func storedTraceparents(p *portaltest.Portal) (count int64) {
	p.Must(p.Stores.DB.Table("belfry_traceparents").Count(&count).Error)
	return count
}

func everySecond(d *scheduler.Definition) {
	d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func isUnderCaller(t *testing.T, span Span) {
	t.Helper()
	same(t, "the trace and parent of "+span.Name, span.TraceID+"-"+span.ParentID, callerTrace+"-"+callerSpan)
}
