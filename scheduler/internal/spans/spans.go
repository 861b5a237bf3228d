// Package spans makes a span of each attempt.
//
// Any node must be able to make it: a worker may finish at another node than it polled, and the leader
// ends the attempts of a dead node. So the ids follow from those of the execution, and only the span of
// the request that asked for an execution, if there was one, is stored.
package spans

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const scopeName = "github.com/belfry/belfry"

// Tracer is nil while tracing is off.
type Tracer struct {
	tracer trace.Tracer
	// installation keeps apart the traces of two that share a collector, since they have the same ids for the same due time.
	installation string
}

// NewTracer returns nil for a provider that makes no spans.
func NewTracer(provider trace.TracerProvider, installation, version string) *Tracer {
	if !tracing.IsOn(provider) {
		return nil
	}
	return &Tracer{tracer: provider.Tracer(scopeName, trace.WithInstrumentationVersion(version)), installation: installation}
}

// RequestIn gives the traceparent to store with what a caller asks for, or nothing.
func (t *Tracer) RequestIn(ctx context.Context) string {
	if t == nil {
		return ""
	}
	return tracing.Traceparent(ctx)
}

// Call is the span of a handler that is called on this node.
type Call struct {
	span       trace.Span
	returnedAt time.Time
}

// Call starts the span of an execution's present attempt, and puts it in the handler's context.
func (t *Tracer) Call(ctx context.Context, x *store.Execution, request string) (context.Context, *Call) {
	if t == nil {
		return ctx, nil
	}
	span := t.start(x, request, time.Now())
	return trace.ContextWithSpan(ctx, span), &Call{span: span}
}

// Returned notes the end of the call, which can be well before its outcome is stored.
func (c *Call) Returned() {
	if c != nil {
		c.returnedAt = time.Now()
	}
}

// End sends the span with the outcome that was stored.
func (c *Call) End(ended *store.Attempt) { end(c.span, ended, c.returnedAt) }

// Pass gives the traceparent for a worker. It names the span that Record makes when the attempt has ended.
func (t *Tracer) Pass(x *store.Execution, request string) string {
	if t == nil {
		return ""
	}
	// A span that is never ended is never sent. This one only asks the sampler, which Record's will ask again.
	span := t.start(x, request, time.Now())
	if span.SpanContext().SpanID() != t.spanID(x) {
		// A program's own provider picks the ids, so Record's will have another, and the worker's spans need a parent.
		span.SetName("pass " + nameOf(x))
		span.End()
	}
	return tracing.Traceparent(trace.ContextWithSpan(context.Background(), span))
}

// Record sends the span of an attempt that has ended with no Call on this node.
func (t *Tracer) Record(x *store.Execution, request string, ended *store.Attempt) {
	end(t.start(x, request, time.UnixMilli(ended.StartedAt)), ended, time.UnixMilli(ended.FinishedAt))
}

func (t *Tracer) start(x *store.Execution, request string, at time.Time) trace.Span {
	// A parent with a trace's id and no span's makes the SDK start a root in that trace, and sample it as a root.
	ctx := trace.ContextWithSpanContext(context.Background(), trace.NewSpanContext(trace.SpanContextConfig{TraceID: t.traceID(x)}))
	ctx = tracing.AskForSpanID(tracing.WithTraceparent(ctx, request), t.spanID(x))
	_, span := t.tracer.Start(ctx, nameOf(x), trace.WithSpanKind(trace.SpanKindConsumer), trace.WithTimestamp(at), trace.WithAttributes(attributesOf(x)...))
	return span
}

func (t *Tracer) traceID(x *store.Execution) trace.TraceID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s trace %d", t.installation, x.Origin()))
	return trace.TraceID(sum[:16])
}

func (t *Tracer) spanID(x *store.Execution) trace.SpanID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s span %d %d", t.installation, x.ID, x.Attempt))
	return trace.SpanID(sum[:8])
}
