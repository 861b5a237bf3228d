package tracing

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

const (
	// flushTime is the most that a collector can add to a shutdown.
	flushTime = time.Second
	// queuedSpans has room for ten thousand jobs that are due at once, of which the SDK's default would drop most.
	queuedSpans = 16_384
)

// IsOn reports whether a provider makes spans.
func IsOn(provider trace.TracerProvider) bool {
	_, isNoop := provider.(noop.TracerProvider)
	return provider != nil && !isNoop
}

// ForClient gives the provider for a process that runs no attempt. That makes no spans, and needs to
// know only whether tracing is on, so it has no exporter and no variable can be wrong for it.
func ForClient(given trace.TracerProvider) trace.TracerProvider {
	if on, _ := readEnvironment(); on && given == nil {
		return sdktrace.NewTracerProvider()
	}
	return given
}

// Provider sends spans in the background, and drops those that the collector does not take in time.
type Provider struct {
	*sdktrace.TracerProvider
	exporter *loggingExporter
}

// FromEnvironment returns the provider that the OTEL_* variables describe, or nil if they name no
// endpoint or switch tracing off. It does not wait for the collector.
func FromEnvironment(ctx context.Context, version string, log *slog.Logger) (*Provider, error) {
	if on, err := readEnvironment(); !on || err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "belfry"), attribute.String("service.version", version)), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: must be key=value pairs with commas between: %w", err)
	}
	// Nothing in Belfry reads HTTP_PROXY.
	otlp, err := otlptracehttp.New(ctx, otlptracehttp.WithProxy(func(*http.Request) (*url.URL, error) { return nil, nil }))
	if err != nil {
		return nil, fmt.Errorf("the OTEL_EXPORTER_OTLP_* variables: %w", err)
	}
	var batching []sdktrace.BatchSpanProcessorOption
	if variable("OTEL_BSP_MAX_QUEUE_SIZE") == "" {
		batching = append(batching, sdktrace.WithMaxQueueSize(queuedSpans))
	}
	exporter := &loggingExporter{SpanExporter: otlp, log: log}
	return &Provider{exporter: exporter, TracerProvider: sdktrace.NewTracerProvider(
		sdktrace.WithResource(service), sdktrace.WithIDGenerator(idGenerator{}), sdktrace.WithBatcher(exporter, batching...),
	)}, nil
}

// Close sends the spans that are left, if the collector takes them within a moment. It does nothing on nil.
func (p *Provider) Close() {
	if p == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTime)
	defer cancel()
	if err := p.Shutdown(ctx); err != nil {
		p.exporter.log.Warn("the collector did not take the last spans in time, so they are dropped")
		p.exporter.abandoned.Store(true)
		_ = p.exporter.Shutdown(ctx) // It ends the request that is under way, and reports only that ctx has ended.
	}
}

// loggingExporter keeps failures from OpenTelemetry's global error handler, which would write them
// to standard error outside the node's log.
type loggingExporter struct {
	sdktrace.SpanExporter
	log       *slog.Logger
	abandoned atomic.Bool
}

func (e *loggingExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if e.abandoned.Load() {
		return nil
	}
	if err := e.SpanExporter.ExportSpans(ctx, spans); err != nil && !e.abandoned.Load() {
		e.log.Warn("the collector did not take some spans, so they are dropped", "error", err)
	}
	return nil
}
