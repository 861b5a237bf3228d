package views

import (
	"context"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
)

// inputLabels are what pages call the inputs that refusals blame by their names in the API.
var inputLabels = map[string]phrase.Phrase{
	"name": phrase.New("Name"), "group": phrase.New("Group"), "description": phrase.New("Description"), "handler": phrase.New("Handler"),
	"overlap": phrase.New("If still running"), "misfire": phrase.New("If missed"), "late_limit": phrase.New("Late limit"),
	"max_waiting": phrase.New("Most that may wait"), "which": phrase.New("Which times"), "parallel": phrase.New("At a time"),
	"max_retries": phrase.New("Retries"), "retry_interval": phrase.New("Wait between retries"), "backoff": phrase.New("Backoff"),
	"timeout": phrase.New("Timeout"), "expected_duration": phrase.New("Expected duration"),
	"deadline": phrase.New("Deadline"), "jitter": phrase.New("Jitter"),
	"owner": phrase.New("Owner"),
	"pool":  phrase.New("Pool"), "limit": phrase.New("Limit"), "groups": phrase.New("Groups"),
	"handlers": phrase.New("Handlers"), "urls": phrase.New("URLs"), "secrets": phrase.New("Secrets"), "agents": phrase.New("Agents"), "pools": phrase.New("Pools"),
	"takeover": phrase.New("If its node dies"),
	"reason":   phrase.New("Reason"), "until": phrase.New("Until"), "params": phrase.New("Params"), "params.agent": phrase.New("Agent"),

	"labels": phrase.New("Labels"), "fan_out": phrase.New("Fan-out"), "fan_out.items": phrase.New("Items"),
	"fan_out.from": phrase.New("Items from"), "fan_out.shards": phrase.New("Shards"), "fan_out.parallel": phrase.New("Parts at once"),

	"schedule": phrase.New("Schedule"), "schedule.cron": phrase.New("Cron expression"), "schedule.dialect": phrase.New("Dialect"),
	"schedule.zone": phrase.New("Time zone"), "schedule.every": phrase.New("Interval"), "schedule.initial_delay": phrase.New("Initial delay"),
	"schedule.at": phrase.New("Date and time"), "at": phrase.New("Date and time"), "zone": phrase.New("Time zone"),
	"schedule.calendar": phrase.New("Calendar"), "schedule.on_day_off": phrase.New("On a day off"), "schedule.working_day": phrase.New("Working day of the month"),
	"schedule.start_at": phrase.New("Start"), "schedule.end_at": phrase.New("End"),
	"working_week": phrase.New("Working week"), "days_off": phrase.New("Days off"), "extra_working_days": phrase.New("Extra working days"),
	"known_until": phrase.New("Known until"), "file": phrase.New("File"), "country": phrase.New("Country"),
	"schedule.jobs": phrase.New("Runs after"), "schedule.when": phrase.New("Condition"),
	"builder": phrase.New("Schedule"), "builder.interval": phrase.New("Every"), "builder.minute": phrase.New("At minute"),
	"builder.time": phrase.New("At time"), "builder.weekdays": phrase.New("On days"), "builder.day": phrase.New("Day of the month"),

	"from": phrase.New("From"), "to": phrase.New("To"), "status": phrase.New("Status"), "state": phrase.New("State"),
	"node": phrase.New("Node"), "trigger": phrase.New("Trigger"), "job_id": phrase.New("Job"), "id": phrase.New("Job"),
	"key": phrase.New("Task key"), "key_prefix": phrase.New("Key begins with"),
	"search": phrase.New("Search"), "order": phrase.New("Sort"), "cursor": phrase.New("Pages"),
	"version": phrase.New("Nothing was changed"), // A form carries it unseen.
	"roles":   phrase.New("Roles"), "permissions": phrase.New("Permissions"),
}

// inputLabel is empty for an input that has none here. Its refusal then stands alone.
func inputLabel(ctx context.Context, name string) string {
	whole, part, _ := strings.Cut(name, ".")
	switch {
	case !inputLabels[name].IsZero():
		return say(ctx, inputLabels[name])
	case whole == "params":
		return t(ctx, "The param “%s”", part)
	case !inputLabels[whole].IsZero():
		return say(ctx, inputLabels[whole])
	}
	return ""
}

// InWords gives a whole refusal for a page, with labels in place of the API's names for inputs.
func InWords(ctx context.Context, refusal *problem.Error) string {
	var parts []string
	if !refusal.Message.IsZero() {
		parts = append(parts, say(ctx, refusal.Message))
	}
	for _, field := range refusal.Fields {
		if label := inputLabel(ctx, field.Name); label != "" {
			parts = append(parts, t(ctx, "%s: %s", label, field.Message))
		} else {
			parts = append(parts, say(ctx, field.Message))
		}
	}
	return sentence(strings.Join(parts, "; "))
}
