package tracing

import (
	"context"
	"crypto/rand"

	"go.opentelemetry.io/otel/trace"
)

type spanIDKey struct{}

// AskForSpanID asks that the span which is started in ctx have some id. Only a [Provider] obliges.
func AskForSpanID(ctx context.Context, id trace.SpanID) context.Context {
	return context.WithValue(ctx, spanIDKey{}, id)
}

// idGenerator gives the id that was asked for, or else random ones.
type idGenerator struct{}

func (g idGenerator) NewIDs(ctx context.Context) (traceID trace.TraceID, spanID trace.SpanID) {
	_, _ = rand.Read(traceID[:]) // It never fails.
	return traceID, g.NewSpanID(ctx, traceID)
}

func (idGenerator) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	id, asked := ctx.Value(spanIDKey{}).(trace.SpanID)
	if !asked {
		_, _ = rand.Read(id[:]) // It never fails.
	}
	return id
}
