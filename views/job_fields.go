package views

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler"
)

// handlerAmong is zero if no handler has the key.
func handlerAmong(handlers []scheduler.Handler, key string) scheduler.Handler {
	if i := slices.IndexFunc(handlers, func(h scheduler.Handler) bool { return slices.Contains(h.Keys(), key) }); i >= 0 {
		return handlers[i]
	}
	return scheduler.Handler{}
}

// jobFieldLabel takes a path such as "schedule.cron" or "params.headers.X-Api-Key".
func jobFieldLabel(ctx context.Context, handler scheduler.Handler, path string) string {
	if key, isLabel := strings.CutPrefix(path, "labels."); isLabel {
		return inputLabel(ctx, "labels") + " · " + key
	}
	param, isParam := strings.CutPrefix(path, "params.")
	if !isParam {
		return cmp.Or(inputLabel(ctx, path), path)
	}
	if name, part, hasPart := strings.Cut(param, "."); hasPart {
		return paramLabel(ctx, handler, name) + " · " + part
	}
	return paramLabel(ctx, handler, param)
}

// jobFieldValue words a value from a scheduler.Difference. An empty one stays empty.
func jobFieldValue(ctx context.Context, path, value string) string {
	if value == "" {
		return ""
	}
	switch path {
	case "schedule.kind":
		return labelOf(kindOptions(ctx), value)
	case "schedule.jobs":
		return upstreamWords(value)
	case "schedule.when":
		return labelOf(conditionOptions(ctx), value)
	case "schedule.dialect":
		return sentence(value)
	case "schedule.on_day_off", "schedule.working_day":
		return scheduleLimitWords(ctx, path, value)
	case "schedule.at", "schedule.start_at", "schedule.end_at":
		return timeWords(ctx, value)
	case "fan_out.items", "fan_out.everywhere":
		return fanOutValue(ctx, path, value)
	case "overlap":
		return labelOf(overlapOptions(ctx), value)
	case "misfire":
		return labelOf(misfireOptions(ctx), value)
	case "backoff":
		return either(value == string(scheduler.Exponential), t(ctx, "Double the wait each time"), t(ctx, "The same wait each time"))
	case "takeover":
		return either(value == "true", t(ctx, "Another node takes over"), t(ctx, "The execution fails"))
	case "late_limit", "timeout", "expected_duration", "deadline", "jitter":
		return either(value == "0s", t(ctx, "None"), value)
	}
	return value
}
