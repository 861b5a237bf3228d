package views

import (
	"context"
	"net/url"
	"strings"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/scheduler"
)

// taskSweepWords words the filters by which many tasks were retried or cancelled.
func taskSweepWords(ctx context.Context, event audit.Event) string {
	filters, err := url.ParseQuery(event.Detail)
	if err != nil {
		return event.Detail
	}
	var parts []string
	add := func(label, words string) {
		if words != "" {
			parts = append(parts, t(ctx, "%s: %s", label, words))
		}
	}
	add(t(ctx, "State"), say(ctx, taskStates[scheduler.TaskState(filters.Get("state"))]))
	add(t(ctx, "Group"), joinWords(ctx, filters["group"]))
	add(t(ctx, "Task key"), filters.Get("key"))
	add(t(ctx, "Key begins with"), filters.Get("key_prefix"))
	add(t(ctx, "As of"), timeWords(ctx, filters.Get("as_of")))
	return strings.Join(parts, " · ")
}
