package tracetest

import (
	"fmt"
	"testing"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// handWorker makes a worker's calls by hand, each at any node.
type handWorker struct {
	t    *testing.T
	post func(node *portaltest.Portal, path, traceparent, body string, answer any)
	path string
}

func register(t *testing.T, p *portaltest.Portal) handWorker {
	_, token, err := p.Access.IssueToken(t.Context(), rbac.NewToken{UserID: p.AddUser("fleet", rbac.Worker).ID, Name: "workers"})
	p.Must(err)
	w := handWorker{t: t, post: postWith(t, token)}
	var welcome protocol.Welcome
	w.post(p, "/workers", "", `{"name": "hand", "handlers": [{"key": "report"}]}`, &welcome)
	w.path = "/workers/" + welcome.ID
	return w
}

func (w handWorker) take(node *portaltest.Portal) protocol.Assignment {
	var given protocol.Assignments
	if w.post(node, w.path+"/poll", "", `{"wait": "50s"}`, &given); len(given.Items) != 1 {
		w.t.Fatalf("got %d attempts, want 1", len(given.Items))
	}
	return given.Items[0]
}

func (w handWorker) finish(node *portaltest.Portal, a protocol.Assignment, status string) {
	w.post(node, w.path+"/finish", "", fmt.Sprintf(`{"token": %q, "status": %q, "exit_code": 3}`, a.Token, status), nil)
}

func TestAWorkersAttemptHasOneSpanWhicheverNodeTakesItsFinish(t *testing.T) {
	s := start(t, StartCollector(t), portaltest.Options{})
	other := start(t, s.Collector, portaltest.Options{Stores: s.Stores, Node: "node-2"})
	worker := register(t, s.Portal)
	j := s.AddJob("report", "report", nil, func(d *scheduler.Definition) { d.MaxRetries, d.RetryInterval = 1, time.Millisecond })
	e, err := s.Scheduler.RunNow(tracing.WithTraceparent(s.As("dana"), caller), j.ID, nil)
	s.Must(err)

	first := worker.take(s.Portal)
	worker.finish(other.Portal, first, "FAILED")
	worker.finish(s.Portal, first, "FAILED")
	second := worker.take(other.Portal)
	worker.finish(s.Portal, second, "SUCCESS")
	s.Must(s.provider.ForceFlush(t.Context()))
	for outcome, given := range map[string]protocol.Assignment{"RETRY": first, "SUCCESS": second} {
		span := s.Attempt(e.ID.String(), given.Attempt)
		isUnderCaller(t, span)
		same(t, "what the worker was given", given.Traceparent, span.Traceparent())
		same(t, "its outcome, worker and exit code",
			span.Attributes["belfry.outcome"]+" "+span.Attributes["belfry.node"]+" "+span.Attributes["process.exit.code"], outcome+" hand 3")
	}
}

func TestWithAProgramsProviderAWorkersSpansHaveAParentInTheAttemptsTrace(t *testing.T) {
	collector := StartCollector(t)
	exporter, err := otlptracehttp.New(t.Context(), otlptracehttp.WithEndpointURL(collector.URL+"/v1/traces"))
	if err != nil {
		t.Fatal(err)
	}
	p := portaltest.Start(t, portaltest.Options{NoAgents: true, TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSyncer(exporter))})
	worker := register(t, p)
	p.Begin(p.AddJob("report", "report", nil).ID)
	given := worker.take(p)
	worker.finish(p, given, "SUCCESS")
	spans := collector.Expect(2, "belfry.execution.id", given.ExecutionID)
	same(t, "the spans", spans[0].Name+", "+spans[1].Name+" "+spans[1].Attributes["belfry.outcome"], "pass default/report, default/report SUCCESS")
	same(t, "what the worker was given", given.Traceparent, spans[0].Traceparent())
	same(t, "the attempt's trace", spans[1].TraceID, spans[0].TraceID)
}
