package episode

import (
	"slices"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// checkRuns checks that no step of the workflow started early, twice or never.
func (w *world) checkRuns(h history) {
	type stepOfRun struct {
		rootID int64
		job    string
	}
	steps := map[stepOfRun]*execution{}
	for _, e := range h.executions {
		key := stepOfRun{e.RootID, e.JobName}
		if other := steps[key]; other != nil && e.RootID != 0 {
			w.violate("the run %d has both %v and %v", e.RootID, other, e)
		}
		steps[key] = e
	}
	for _, root := range h.executions {
		if root.RootID != root.ID {
			continue
		}
		w.result.Runs++
		for _, j := range w.jobs {
			if j.upstream == nil {
				continue
			}
			step := steps[stepOfRun{root.ID, j.name}]
			if step == nil || step.First != root.First || step.Count != root.Count {
				w.violate("%s has %v for the run of %v", j.name, step, root)
				break
			}
			var upstream []*execution
			for _, before := range j.upstream {
				upstream = append(upstream, steps[stepOfRun{root.ID, before.name}])
			}
			if !w.mayBeResumed(root) {
				w.checkStep(step, j.condition, upstream)
			}
		}
	}
}

func (w *world) checkStep(step *execution, condition schedule.Condition, upstream []*execution) {
	succeeded, failed := 0, 0
	for _, before := range upstream {
		switch before.Status {
		case scheduler.Success:
			succeeded++
		case scheduler.Failed:
			failed++
		}
	}
	met := map[schedule.Condition]bool{
		schedule.Succeeded: succeeded == len(upstream), schedule.Failed: failed > 0, schedule.Finished: succeeded+failed > 0,
	}[condition]
	calls := step.allCalls()
	if !met && len(calls) > 0 || met && step.Reason == scheduler.ReasonUpstream && !w.cancelledRuns[step.RootID] {
		w.violate("%v runs when its upstream steps have %s, and those are %v", step, condition, upstream)
	}
	for _, before := range upstream {
		for _, ended := range append([]*execution{before}, before.parts...) {
			last := ended.successfulCall()
			if ended.Status == scheduler.Success && last != nil && slices.ContainsFunc(calls, func(c *call) bool { return c.began.Before(last.returned) }) {
				w.violate("%v began before the end of %v", step, last)
			}
		}
	}
}

// allCalls has those of an execution's parts too.
func (e *execution) allCalls() []*call {
	calls := slices.Clone(e.calls)
	for _, part := range e.parts {
		calls = append(calls, part.calls...)
	}
	return calls
}
