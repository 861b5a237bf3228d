package spans

import (
	"cmp"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// A tracing system knows nothing of Belfry's roles. So a span has no params, and nothing that can
// quote them either: no item, no result, and no text of an error.

func nameOf(x *store.Execution) string {
	if x.IsTask() {
		return x.Handler
	}
	return x.JobGroup + "/" + x.JobName
}

func attributesOf(x *store.Execution) []attribute.KeyValue {
	attributes := []attribute.KeyValue{
		attribute.String("belfry.group", x.JobGroup),
		attribute.String("belfry.handler", x.Handler),
		attribute.String("belfry.execution.id", cmp.Or(x.Part.Of, x.ID).String()),
		attribute.String("belfry.trigger", string(x.Trigger)),
		attribute.String("belfry.due_time", time.UnixMilli(x.ScheduledAt).UTC().Format(protocol.TimeLayout)),
		attribute.Int("belfry.attempt", x.Attempt),
	}
	if !x.IsTask() {
		attributes = append(attributes, attribute.String("belfry.job.id", x.JobID.String()), attribute.String("belfry.job.name", x.JobName))
	}
	if x.RootID != 0 {
		attributes = append(attributes, attribute.String("belfry.run.id", x.RootID.String()))
	}
	if x.ID.IsPart() {
		attributes = append(attributes, attribute.Int("belfry.part.index", x.Part.Index), attribute.Int("belfry.part.count", x.Part.Count))
	}
	return attributes
}

func end(span trace.Span, ended *store.Attempt, at time.Time) {
	span.SetAttributes(attribute.String("belfry.outcome", string(ended.Status)), attribute.String("belfry.node", ended.Node))
	if ended.ExitCode != nil {
		span.SetAttributes(attribute.Int("process.exit.code", *ended.ExitCode))
	}
	if ended.Status == store.Failed || ended.Status == store.Retry || ended.Status == store.Lost {
		span.SetStatus(codes.Error, string(ended.Status))
	}
	span.End(trace.WithTimestamp(at))
}
