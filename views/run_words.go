package views

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

var awaitingUpstream = state{Quiet, "icon-hourglass", phrase.New("Waiting")}

func stepState(step scheduler.WorkflowStep) state {
	if step.Status == "" {
		return awaitingUpstream
	}
	return statuses[step.Status]
}

// stillIcon leaves out any animation, which some browsers draw in the wrong place inside an SVG.
func stillIcon(s state) string {
	icon, _, _ := strings.Cut(s.icon, " ")
	return icon
}

func stepLink(step scheduler.WorkflowStep) Link {
	if step.Execution == nil {
		return JobRoute.To(step.JobID)
	}
	return ExecutionRoute.To(step.ExecutionID)
}

func hasFailed(step scheduler.WorkflowStep) bool {
	return step.Status == scheduler.Failed || step.Status == scheduler.Missed
}

func failedFirst(steps []scheduler.WorkflowStep) []scheduler.WorkflowStep {
	return slices.SortedStableFunc(slices.Values(steps), func(a, b scheduler.WorkflowStep) int {
		return either(hasFailed(b), 1, 0) - either(hasFailed(a), 1, 0)
	})
}

// focusOf is the place of the step that says most about how a run stands.
func focusOf(run scheduler.WorkflowRun) int {
	wanted := []scheduler.Status{scheduler.Failed, scheduler.Missed, scheduler.Cancelled}
	if run.Status == scheduler.Running {
		wanted = []scheduler.Status{scheduler.Running, scheduler.Retrying, scheduler.Queued, ""}
	}
	for _, status := range wanted {
		if place := slices.IndexFunc(run.Steps, func(step scheduler.WorkflowStep) bool { return step.Status == status }); place >= 0 {
			return place
		}
	}
	return 0
}

func runFace(ctx context.Context, run scheduler.WorkflowRun, place, focus int) face {
	step := run.Steps[place]
	f := face{state: stepState(step), to: stepLink(step), current: place == focus && run.Status != scheduler.Success}
	f.note = say(ctx, f.word)
	if took := stepDuration(ctx, step); took != "" {
		f.note += " · " + took
	}
	if progress := stepProgress(step); progress != "" {
		f.note += " · " + progress
	}
	return f
}

// stepProgress is empty unless the step is running, and has parts or reports its progress.
func stepProgress(step scheduler.WorkflowStep) string {
	e := step.Execution
	if e == nil || step.Status != scheduler.Running || e.ProgressTotal == 0 {
		return ""
	}
	return number(e.ProgressDone) + "/" + number(e.ProgressTotal)
}

// stepDuration is empty for a step that has not begun.
func stepDuration(ctx context.Context, step scheduler.WorkflowStep) string {
	e := step.Execution
	if e == nil || e.StartedAt.IsZero() || step.Status == "" || step.Status == scheduler.Queued || isGap(*e) {
		return ""
	}
	return span(ctx, elapsed(ctx, *e))
}

func stepRemark(ctx context.Context, run scheduler.WorkflowRun, step scheduler.WorkflowStep) string {
	switch {
	case step.AwaitsNode:
		return t(ctx, "Waiting for a node that can run it")
	case step.Status == "":
		return ""
	case step.Cause >= 0:
		return sentence(say(ctx, causeWords(scheduler.Cause{JobName: run.Steps[step.Cause].Name, Status: run.Steps[step.Cause].Status})))
	case step.Execution == nil:
		return t(ctx, "The history for that time has expired or was deleted.")
	}
	return cmp.Or(remark(ctx, *step.Execution), stepProgress(step))
}

// causeWords can follow "because".
func causeWords(cause scheduler.Cause) phrase.Phrase {
	switch cause.Status {
	case scheduler.Failed:
		return phrase.New("“%s” failed", cause.JobName)
	case scheduler.Skipped:
		return phrase.New("“%s” was skipped", cause.JobName)
	case scheduler.Missed:
		return phrase.New("“%s” was missed", cause.JobName)
	case scheduler.Cancelled:
		return phrase.New("“%s” was cancelled", cause.JobName)
	case scheduler.Success:
		return phrase.New("“%s” did not fail", cause.JobName)
	}
	return phrase.New("“%s” had not succeeded", cause.JobName)
}

// whyNotRun words why an execution was skipped or missed, naming the step that caused it if one did.
func whyNotRun(e scheduler.Execution) phrase.Phrase {
	if e.Cause != nil {
		return causeWords(*e.Cause)
	}
	return because(e.Reason)
}

// runVerdict says in one sentence how a run stands.
func runVerdict(ctx context.Context, run scheduler.WorkflowRun, focus int) string {
	step, ended, skipped := run.Steps[focus], 0, 0
	for _, other := range run.Steps {
		ended += either(other.Status != "" && other.Status.Finished(), 1, 0)
		skipped += either(other.Status == scheduler.Skipped, 1, 0)
	}
	switch {
	case run.Status == scheduler.Running && slices.ContainsFunc(run.Steps, hasFailed):
		return t(ctx, "A step has failed, and others go on: %d of %d have ended.", ended, len(run.Steps))
	case run.Status == scheduler.Running:
		return t(ctx, "Under way: %d of %d steps have ended.", ended, len(run.Steps))
	case run.Status == scheduler.Failed:
		return t(ctx, "Failed at “%s”: %s", step.Name, cmp.Or(stepRemark(ctx, run, step), say(ctx, stepState(step).word)))
	case run.Status == scheduler.Cancelled:
		return t(ctx, "Cancelled before it could finish.")
	case run.Status != scheduler.Success && step.Execution != nil:
		return verdict(ctx, *step.Execution)
	case skipped > 0:
		return t(ctx, "Succeeded. Steps that ran: %d. Skipped: %d.", ended-skipped, skipped)
	}
	return t(ctx, "All %d steps succeeded.", ended)
}

func runTitle(ctx context.Context, run scheduler.WorkflowRun) string {
	return say(ctx, statuses[run.Status].word) + " · " + absolute(ctx, run.ScheduledAt)
}

// gridTime heads a run's column with its due time, which also tells the runs of a backfill apart.
func gridTime(ctx context.Context, run scheduler.WorkflowRun, runs []scheduler.WorkflowRun) string {
	today := local(ctx, ViewerOf(ctx).Now).Format(time.DateOnly)
	spansDays := slices.ContainsFunc(runs, func(other scheduler.WorkflowRun) bool {
		return local(ctx, other.ScheduledAt).Format(time.DateOnly) != today
	})
	return local(ctx, run.ScheduledAt).Format(either(spansDays, "01-02 15:04", time.TimeOnly))
}

// stepExplanation answers for a step by what its root did.
func stepExplanation(ctx context.Context, at time.Time, answer scheduler.Explanation) string {
	switch due := absolute(ctx, answer.DueAt); answer.Verdict {
	case scheduler.AwaitsUpstream:
		return t(ctx, "The run for %s is under way, and this step waits for: %s.", due, answer.Reason)
	case scheduler.AwaitsNode:
		return t(ctx, "The run for %s has reached this step, which waits for a node that can run it.", due)
	case scheduler.NotInRun:
		return t(ctx, "“%s” was due at %s, before this job joined its workflow.", answer.Root, due)
	}
	root := answer.Root
	answer.Root = ""
	return t(ctx, "It runs only when “%s” does. Of that job: %s", root, explanation(ctx, at, answer))
}

// upstreamWords gives the jobs of a schedule's difference, which have been named by then.
func upstreamWords(list string) string {
	var names []string
	for _, ref := range schedule.JobList(list).Refs() {
		if ref.ID != 0 { // It is in a group that the viewer cannot see.
			ref.Name = "…"
		}
		names = append(names, strings.TrimPrefix(ref.Group+"/"+ref.Name, "/"))
	}
	return strings.Join(names, ", ")
}
