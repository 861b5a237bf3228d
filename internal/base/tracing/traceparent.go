// Package tracing reads the OTEL_* variables, sends spans to a collector, and carries a span from one
// process to the next as a W3C traceparent. It never reads or sets OpenTelemetry's global provider or propagator.
package tracing

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

const headerName = "traceparent"

// Traceparent names the span in ctx, and is empty if there is none.
func Traceparent(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier[headerName]
}

// WithTraceparent makes another process's span the one in ctx. An empty or malformed value changes nothing.
func WithTraceparent(ctx context.Context, traceparent string) context.Context {
	if traceparent == "" {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{headerName: traceparent})
}

// SetHeader has an outgoing request name the span in its context, if there is one.
func SetHeader(request *http.Request) {
	if traceparent := Traceparent(request.Context()); traceparent != "" {
		request.Header.Set(headerName, traceparent)
	}
}

// FromHeader puts an incoming request's span in its context. One that a program's own middleware
// has put there is nearer, and stays.
func FromHeader(request *http.Request) *http.Request {
	traceparent := request.Header.Get(headerName)
	if traceparent == "" || trace.SpanContextFromContext(request.Context()).IsValid() {
		return request
	}
	return request.WithContext(WithTraceparent(request.Context(), traceparent))
}
