package workflow

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Verdict is what its upstream steps allow an undecided step.
type Verdict int

// The verdicts.
const (
	Wait Verdict = iota
	Start
	Skip
)

// Judge decides a step by the steps before it. With Skip it gives the execution that is the cause.
func Judge(steps []store.Step, place int) (verdict Verdict, cause store.ID) {
	step := &steps[place]
	waits, met := false, len(step.After) == 0
	for _, before := range step.After {
		upstream := &steps[before]
		switch {
		case !upstream.Ended():
			waits = true
		case meets(upstream.Status, step.When):
			met = true
		case step.When == schedule.Succeeded:
			return Skip, causeOf(upstream)
		case cause == 0 || upstream.Status != store.Success: // A step that did not run explains more than one that succeeded.
			cause = causeOf(upstream)
		}
	}
	switch {
	case waits:
		return Wait, 0
	case met:
		return Start, 0
	}
	return Skip, cause
}

func meets(status store.Status, when schedule.Condition) bool {
	return status == store.Success && when != schedule.Failed || status == store.Failed && when != schedule.Succeeded
}

// causeOf passes a cause down, so that every skipped step names the one with which it began.
func causeOf(upstream *store.Step) store.ID { return cmp.Or(upstream.Cause, upstream.ExecutionID) }

// CauseOfCancelling gives the cancelled execution that an undecided step was waiting for. The steps
// before it have been cancelled or skipped already, and wasUndecided says which of them only now.
func CauseOfCancelling(steps []store.Step, place int, wasUndecided []bool) store.ID {
	for _, before := range steps[place].After {
		if wasUndecided[before] || !steps[before].Ended() {
			return causeOf(&steps[before])
		}
	}
	return 0
}

// StatusOf sums a run up. It has failed if any step has, whatever the steps after that did.
func StatusOf(run *store.Run) store.Status {
	some := func(statuses ...store.Status) bool {
		return slices.ContainsFunc(run.Steps, func(step store.Step) bool { return slices.Contains(statuses, step.Status) })
	}
	switch root := run.Steps[0].Status; {
	case slices.ContainsFunc(run.Steps, func(step store.Step) bool { return !step.Ended() }):
		return store.Running
	case root == store.Skipped || root == store.Missed && len(run.Resumes) == 0:
		return root
	case some(store.Failed, store.Missed):
		return store.Failed
	case some(store.Cancelled) || run.Cancelled && some(store.Skipped):
		return store.Cancelled
	}
	return store.Success
}

// Resume makes undecided again the steps of a finished run that failed, were cancelled or were missed,
// and those that were skipped because of them. It leaves out the jobs that are gone, and returns the places of the rest.
func Resume(run *store.Run, gone func(jobID store.ID) bool) (again []int) {
	for place := range run.Steps {
		step := &run.Steps[place]
		switch {
		case step.Status == store.Success || gone(step.JobID):
		case step.Status != store.Skipped:
			step.Again = true
		case step.Reason == store.Upstream:
			verdict, _ := Judge(run.Steps, place)
			step.Again = verdict != Skip
		}
		if step.Again {
			again = append(again, place)
		}
	}
	run.Cancelled = false
	return again
}
