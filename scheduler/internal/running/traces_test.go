package running

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"go.opentelemetry.io/otel/trace/noop"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// It makes every call that tracing adds to a run. The runner has no cluster and the session no database, so a statement would panic.
func TestWithTracingOffARunAllocatesNothingMore(t *testing.T) {
	r := &Runner{Config: Config{Tracer: spans.NewTracer(noop.NewTracerProvider(), "installation", "v1")}}
	desk, session := &Desk{Runner: r}, &store.Session{}
	work := &store.Work{Execution: store.Execution{ID: 1, Attempt: 1}, EndedAttempt: &store.Attempt{}}
	offers, tasks := []*offer{{attempt: &attempt{work: work}}}, []*store.NewTask{{}}
	ctx := t.Context()
	inCaller := tracing.WithTraceparent(ctx, "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	outgoing := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	allocations := testing.AllocsPerRun(100, func() {
		if session.SaveTraceparent(1, r.Tracer.RequestIn(inCaller)) != nil || session.SaveTraceparentsOf(tasks) != nil {
			t.Error("storing nothing failed")
		}
		inSpan, call := r.Tracer.Call(ctx, &work.Execution, r.requestsOf(work)[work.Execution.Origin()])
		call.Returned()
		r.traceCall(call, work)

		onWorker := tracing.WithTraceparent(inSpan, r.Tracer.Pass(&work.Execution, desk.requestsOfOffers(offers)[1]))
		desk.traceEndings(work)
		if tracing.SetHeader(outgoing); tracing.Traceparent(onWorker) != "" || len(outgoing.Header) > 0 {
			t.Error("a traceparent was passed on")
		}
	})
	if allocations > 0 {
		t.Errorf("got %v allocations", allocations)
	}
}
