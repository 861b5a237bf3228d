package views

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// state is a status as icon, word and colour.
type state struct {
	tone Tone
	icon string
	word phrase.Phrase
}

var statuses = map[scheduler.Status]state{
	scheduler.Queued:    {Quiet, "icon-circle-dashed", phrase.New("Queued")},
	scheduler.Running:   {Busy, "icon-loader-circle motion-safe:animate-spin", phrase.New("Running")},
	scheduler.Retrying:  {Warn, "icon-rotate-cw", phrase.New("Retrying")},
	scheduler.Success:   {Good, "icon-circle-check", phrase.New("Succeeded")},
	scheduler.Failed:    {Bad, "icon-circle-x", phrase.New("Failed")},
	scheduler.Cancelled: {Quiet, "icon-ban", phrase.New("Cancelled")},
	scheduler.Skipped:   {Quiet, "icon-skip-forward", phrase.New("Skipped")},
	scheduler.Missed:    {Warn, "icon-clock-alert", phrase.New("Missed")},
	scheduler.Retry:     {Warn, "icon-rotate-cw", phrase.New("Retried")},
	scheduler.Lost:      {Warn, "icon-unplug", phrase.New("Lost")},
}

var jobStates = map[scheduler.JobState]state{
	scheduler.StateEnabled:        {Good, "icon-circle-check", phrase.New("Enabled")},
	scheduler.StateDisabled:       {Quiet, "icon-circle-pause", phrase.New("Disabled")},
	scheduler.StateFailing:        {Bad, "icon-circle-x", phrase.New("Failing")},
	scheduler.StateMissed:         {Warn, "icon-clock-alert", phrase.New("Missed")},
	scheduler.StatePastDeadline:   {Bad, "icon-hourglass", phrase.New("Past deadline")},
	scheduler.StateHandlerMissing: {Bad, "icon-unplug", phrase.New("Handler missing")},
	scheduler.StateFinished:       {Quiet, "icon-flag", phrase.New("Finished")},
	scheduler.StateDeleted:        {Quiet, "icon-trash", phrase.New("Deleted")},
}

var triggers = map[job.Trigger]phrase.Phrase{
	job.TriggerSchedule: phrase.New("Scheduled"),
	job.TriggerManual:   phrase.New("Manual"),
	job.TriggerAfter:    phrase.New("Workflow"),
	job.TriggerCatchUp:  phrase.New("Catch-up"),
	job.TriggerBackfill: phrase.New("Backfill"),
	job.TriggerTask:     phrase.New("Task"),
}

// because words a reason so that it can follow "because".
var because = scheduler.Reason.InWords

// isGap reports whether due times were skipped or missed with no call of the handler.
func isGap(e scheduler.Execution) bool {
	return e.Status == scheduler.Skipped && e.Reason != scheduler.ReasonNothingToDo || e.Status == scheduler.Missed
}

// remark is what a list says of an execution beside its status.
func remark(ctx context.Context, e scheduler.Execution) string {
	switch {
	case isGap(e) && e.Count > 1:
		return t(ctx, "%s due times: %s", number(e.Count), because(e.Reason))
	case isGap(e):
		return sentence(say(ctx, because(e.Reason)))
	case e.Reason == scheduler.ReasonNothingToDo:
		return either(e.SkipText == "", t(ctx, "Nothing to do"), t(ctx, "Nothing to do: %s", e.SkipText))
	case e.Reason == scheduler.ReasonReplaced:
		return sentence(say(ctx, because(e.Reason)))
	case e.Unresponsive:
		return t(ctx, "Not responding")
	case e.Status == scheduler.Success && e.Attempt > 1:
		return t(ctx, "On attempt %d", e.Attempt)
	case e.Status == scheduler.Success:
		return ""
	}
	return errorWords(ctx, e.Error)
}

// verdict says in one sentence how an execution went.
func verdict(ctx context.Context, e scheduler.Execution) string {
	if words := partsVerdict(ctx, e); words != "" {
		return words
	}
	switch {
	case e.Unresponsive && !e.Status.Finished():
		return t(ctx, "Not responding: the handler was told to stop and has not returned.")
	case e.Status == scheduler.Cancelled && e.Reason == scheduler.ReasonReplaced:
		return t(ctx, "Cancelled because a later run replaced it.")
	case e.CancelRequested:
		return t(ctx, "Cancelling: waiting for the handler to return.")
	case isHeld(e):
		return heldVerdict(ctx, e)
	case e.Reason == scheduler.ReasonNothingToDo:
		return either(e.SkipText == "", t(ctx, "Its handler had nothing to do."), t(ctx, "Its handler had nothing to do: %s", e.SkipText))
	}
	switch e.Status {
	case scheduler.Queued:
		return t(ctx, "Queued: waiting for a node to start it.")
	case scheduler.Running:
		if e.Attempt > 1 {
			return t(ctx, "Attempt %d has been running on %s for %s.", e.Attempt, e.Node, span(ctx, elapsed(ctx, e)))
		}
		return t(ctx, "Running on %s for %s.", e.Node, span(ctx, elapsed(ctx, e)))
	case scheduler.Retrying:
		if e.RetryAt.After(ViewerOf(ctx).Now) {
			return t(ctx, "Attempt %d failed, and the next starts in %s: %s", e.Attempt, span(ctx, e.RetryAt.Sub(ViewerOf(ctx).Now)), errorWords(ctx, e.Error))
		}
		return t(ctx, "Attempt %d failed, and another will follow: %s", e.Attempt, errorWords(ctx, e.Error))
	case scheduler.Success:
		if e.Attempt > 1 {
			return t(ctx, "Succeeded on attempt %d, after %s.", e.Attempt, span(ctx, e.Duration()))
		}
		return t(ctx, "Succeeded in %s.", span(ctx, e.Duration()))
	case scheduler.Failed:
		if e.Attempt > 1 {
			return t(ctx, "Failed after %d attempts: %s", e.Attempt, errorWords(ctx, e.Error))
		}
		return t(ctx, "Failed: %s", errorWords(ctx, e.Error))
	case scheduler.Skipped:
		return tn(ctx, e.Count, "%s due time was skipped because %s.", "%s due times were skipped because %s.", number(e.Count), whyNotRun(e))
	case scheduler.Missed:
		return tn(ctx, e.Count, "%s due time was missed because %s.", "%s due times were missed because %s.", number(e.Count), whyNotRun(e))
	default:
		return t(ctx, "Cancelled before it could finish.")
	}
}

// elapsed is how long an execution took, or has taken so far. Of one that is running, it is how long this attempt has.
func elapsed(ctx context.Context, e scheduler.Execution) time.Duration {
	if e.Status.Finished() || e.StartedAt.IsZero() {
		return e.Duration()
	}
	if e.Status == scheduler.Running && !e.AttemptStartedAt.IsZero() { // A fan-out has no attempt of its own.
		return ViewerOf(ctx).Now.Sub(e.AttemptStartedAt)
	}
	return ViewerOf(ctx).Now.Sub(e.StartedAt)
}

// isStuck reports whether what matters most about a job now is the run that holds it up.
func isStuck(j scheduler.Job) bool { return j.StuckBehind != 0 && j.Enabled && !j.HandlerMissing }

var stuck = state{Warn, "icon-skip-forward", phrase.New("Stuck")}

// healthState goes with the sentence that health gives.
func healthState(j scheduler.Job) state {
	if waitsForCalendar(j) {
		return calendarMissing
	}
	return either(isStuck(j), stuck, stateOf(j))
}

// health says in one sentence how a job is doing. recent is newest first.
func health(ctx context.Context, j scheduler.Job, recent []scheduler.Execution) string {
	if waitsForCalendar(j) {
		return t(ctx, "It has no due times while its calendar “%s” does not exist.", j.Schedule.Calendar)
	}
	if isStuck(j) {
		return t(ctx, "Its due times are being skipped, behind a run that started %s and has not finished.", relative(ctx, j.StuckSince))
	}
	switch j.State {
	case scheduler.StateDeleted:
		return t(ctx, "This job is deleted. Its history and versions are kept.")
	case scheduler.StateDisabled:
		return disabledBy(ctx, j)
	case scheduler.StateHandlerMissing:
		if j.OnWorkers {
			return missingWorker(ctx, j)
		}
		if j.NoMatchingNode {
			return t(ctx, "No live node has the labels %s, so its due times are missed.", j.Labels.String())
		}
		if j.Refusal != "" {
			return t(ctx, "No live node has settings that let it run this job, so its due times are missed. One says: %s", j.Refusal)
		}
		return t(ctx, "No live node has the handler %s, so its due times are missed.", j.Handler)
	case scheduler.StateFailing:
		if failed, ok := latest(recent, scheduler.Failed); ok {
			return t(ctx, "Began failing %s: %s", relative(ctx, j.TroubleSince), errorWords(ctx, failed.Error))
		}
		if j.TroubleID == 0 {
			return t(ctx, "Began failing %s, and has not succeeded since. That execution is no longer in its history.", relative(ctx, j.TroubleSince))
		}
		return t(ctx, "Began failing %s.", relative(ctx, j.TroubleSince))
	case scheduler.StateMissed:
		if missed, ok := latest(recent, scheduler.Missed); ok {
			return t(ctx, "Missed a due time %s because %s.", relative(ctx, missed.LastScheduledAt), because(missed.Reason))
		}
		return t(ctx, "Missed a due time %s.", relative(ctx, j.TroubleSince))
	case scheduler.StatePastDeadline:
		return t(ctx, "Its deadline passed %s, and it has not succeeded since.", relative(ctx, j.TroubleSince))
	case scheduler.StateFinished:
		return t(ctx, "Its schedule has no time left.")
	default:
		if succeeded, ok := latest(recent, scheduler.Success); ok {
			return t(ctx, "Healthy. It last succeeded %s.", relative(ctx, succeeded.FinishedAt))
		}
		return t(ctx, "Enabled, and nothing has gone wrong.")
	}
}

func disabledBy(ctx context.Context, j scheduler.Job) string {
	if j.DisabledBy == "" {
		return t(ctx, "Disabled: it does not run on its schedule until it is enabled.")
	}
	who := phrase.New("Disabled by %s", j.DisabledBy)
	if !j.DisabledUntil.IsZero() {
		who = phrase.New("Disabled by %s until %s", j.DisabledBy, absolute(ctx, j.DisabledUntil))
	}
	if j.DisabledReason == "" {
		return t(ctx, "%s.", who)
	}
	return t(ctx, "%s: %s", who, pauseReason(ctx, j.DisabledReason))
}

// pauseReason translates the reason that Belfry gives for a file, and leaves people's as they are.
func pauseReason(ctx context.Context, reason string) string {
	return either(reason == scheduler.OffInFile, t(ctx, "its file has it disabled"), reason)
}

func latest(recent []scheduler.Execution, status scheduler.Status) (scheduler.Execution, bool) {
	for _, e := range recent {
		if e.Status == status {
			return e, true
		}
	}
	return scheduler.Execution{}, false
}

// troubleOf gives the execution that best shows why a job is in trouble, or zero.
func troubleOf(j scheduler.Job, recent []scheduler.Execution) scheduler.ID {
	if isStuck(j) {
		return j.StuckBehind
	}
	if j.State == scheduler.StatePastDeadline {
		return j.TroubleID
	}
	if j.State != scheduler.StateFailing && j.State != scheduler.StateMissed {
		return 0
	}
	if e, ok := latest(recent, either(j.State == scheduler.StateFailing, scheduler.Failed, scheduler.Missed)); ok {
		return e.ID
	}
	return j.TroubleID
}
