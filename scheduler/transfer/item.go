package transfer

import (
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Line is where the entry starts in the file.
func (item Item) Line() int { return item.entry.line }

// Source is the entry's line, if it comes from a crontab.
func (item Item) Source() string { return item.entry.source }

// Faults say why the entry is blocked.
func (item Item) Faults() []phrase.Phrase { return item.entry.faults }

// Notes say what does not carry over as it is.
func (item Item) Notes() []phrase.Phrase { return item.entry.notes }

// Enabled reports whether the job will be enabled after the import.
func (item Item) Enabled() bool {
	return item.Action != Blocked && item.step.Enabled
}

// EnabledInSource reports whether xxl-job or RuoYi runs the job. It is nil for the other formats, and
// for a table that lacks the column.
func (item Item) EnabledInSource() *bool {
	if item.plan.options.Format == YAML {
		return nil
	}
	return item.entry.running
}

// Job is the job as it will be or, if it is blocked, as far as it could be read. It holds no secret.
func (item Item) Job() scheduler.Definition {
	if item.Action != Blocked {
		return *item.step.After
	}
	d := item.entry.Definition
	d.Params = item.plan.handlers[d.Handler].Params.Masked(d.Params)
	if times := item.Times(); times != nil {
		d.Schedule = times.Spec()
	}
	d.FillDefaults()
	return d
}

// Times is the schedule as it will fire, or would if it were enabled now. It is nil for a faulty one.
func (item Item) Times() *schedule.Schedule {
	times, err := schedule.Parse(item.entry.Schedule)
	if err != nil {
		return nil
	}
	times = times.On(item.plan.calendarOf(item.entry).days)
	if step := item.step; step != nil && step.ID != 0 && step.Enabled && (step.Before == nil || step.Before.Schedule == times.Spec()) {
		return times.StartedAt(step.AnchorAt)
	}
	return times.StartedAt(item.plan.now)
}

// Next gives the next due times. Only the first of a fixed delay can be known.
func (item Item) Next(times *schedule.Schedule) []time.Time {
	if times.Spec().Kind == schedule.Delay {
		return times.StartedAt(item.plan.now).Upcoming(item.plan.now, 1)
	}
	return times.Upcoming(item.plan.now, 3)
}

// Changes are what an update changes, or would once it had its secrets.
func (item Item) Changes() []scheduler.Difference {
	if item.Action == Blocked && item.step != nil && item.step.Before != nil {
		after := item.Job()
		after.Params = item.publicParams()
		return scheduler.Diff(*item.step.Before, after)
	}
	if item.Action != Update {
		return nil
	}
	changes := scheduler.Diff(*item.step.Before, *item.step.After)
	if item.step.NewSecrets {
		after := "(none)"
		if len(item.step.Secrets) > 0 {
			after = strings.Join(item.step.Secrets, ", ")
		}
		changes = append(changes, scheduler.Difference{Field: "secrets", Before: params.Mask, After: after})
	}
	return changes
}

// Config is the lines that would declare the entry's command, if it needs them.
func (item Item) Config() string {
	e := item.entry
	if _, declared := item.plan.handlers[e.Handler]; e.command == nil || e.atReboot || declared {
		return ""
	}
	return configLines(e.Handler, e.command.Command)
}
