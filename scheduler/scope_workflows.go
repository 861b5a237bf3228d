package scheduler

import (
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// A workflow can cross groups. Those who see its root see it without the steps of other groups. To
// those who do not, its steps are jobs and executions that belong to no workflow.

// stepsIn reports for each step whether its job is in one of some groups.
func stepsIn(session *store.Session, groups authority.Groups, steps []WorkflowStep) (inside []bool, err error) {
	var groupOf map[ID]string
	if !groups.All() {
		groupOf, err = session.GroupsOfJobs(store.IDsOf(steps, func(step WorkflowStep) ID { return step.JobID })...)
	}
	for _, step := range steps {
		inside = append(inside, groups.Has(groupOf[step.JobID]))
	}
	return inside, err
}

// keepStepsIn leaves out the steps of other groups, and gives each step's new place, or -1. A step that
// came after one of those comes after that one's own upstream steps. Without the root, nothing is kept.
func keepStepsIn(session *store.Session, groups authority.Groups, steps []WorkflowStep) (kept []WorkflowStep, places []int, err error) {
	inside, err := stepsIn(session, groups, steps)
	if err != nil || len(steps) == 0 || !inside[0] {
		return nil, nil, err
	}
	standIns := make([][]int, len(steps)) // The new places that stand for each step.
	for i, step := range steps {
		var after []int
		for _, before := range step.After {
			after = append(after, slices.DeleteFunc(slices.Clone(standIns[before]), func(place int) bool { return slices.Contains(after, place) })...)
		}
		if !inside[i] {
			standIns[i], places = after, append(places, -1)
			continue
		}
		step.After = after
		if step.Cause >= 0 && step.Cause < i {
			step.Cause = places[step.Cause]
		}
		standIns[i], places, kept = []int{len(kept)}, append(places, len(kept)), append(kept, step)
	}
	return kept, places, nil
}

// runFor is a run as the caller may see it, with each step's place in it.
func runFor(session *store.Session, row *store.Run) (run WorkflowRun, places []int, err error) {
	run = runOf(row)
	run.Steps, places, err = keepStepsIn(session, session.Authority().ListHistory, run.Steps)
	if err != nil {
		return run, nil, err
	}
	if len(run.Steps) == 0 {
		return run, nil, notInARun()
	}
	groups, err := session.GroupsOfJobs(run.JobID)
	run.Group = groups[run.JobID]
	return run, places, err
}

func notInARun() error {
	return problem.New(problem.NotFound, "that execution is not part of a workflow's run")
}

// reachesSteps reports whether the request reaches the jobs of all the steps of a run that pick chooses.
func reachesSteps(session *store.Session, run *store.Run, pick func(store.Step) bool) (bool, error) {
	inside, err := stepsIn(session, session.Authority().Reach, stepsOf(run))
	for i, step := range run.Steps {
		if pick(step) && !inside[i] {
			return false, err
		}
	}
	return true, err
}

// mayStopRun reports whether the caller may cancel all that is left of a run.
func mayStopRun(session *store.Session, rootID ID) (bool, error) {
	if session.Authority().Reach.All() {
		return true, nil
	}
	run, err := session.Run(rootID)
	if err != nil || run == nil || run.Status != Running {
		return true, err
	}
	return reachesSteps(session, run, func(step store.Step) bool { return step.JobID == run.JobID || !step.Ended() })
}

// requireResumable refuses to run again another group's step that failed or was cancelled. Those that were
// only skipped follow their upstream steps, as they do in any run.
func requireResumable(session *store.Session, run *store.Run) error {
	reached, err := reachesSteps(session, run, func(step store.Step) bool {
		return step.JobID == run.JobID || step.Status == Failed || step.Status == Cancelled
	})
	if err == nil && !reached {
		return runCrossesGroups()
	}
	return err
}

func runCrossesGroups() error {
	return problem.New(problem.Forbidden, "this concerns steps in other groups too, so it needs someone whose role allows it in all of them")
}

// hideRoots has the jobs whose root is hidden from the caller belong to no workflow.
func hideRoots(session *store.Session, jobs []Job) error {
	shown, err := keepJobsIn(session, session.Authority().Visible(), store.IDsOf(jobs, func(j Job) ID { return j.RootID }), itself)
	for i := range jobs {
		if !slices.Contains(shown, jobs[i].RootID) {
			jobs[i].RootID = 0
		}
	}
	return err
}

// hideOtherSteps takes from executions the ids of those of their run that are hidden from the caller.
func hideOtherSteps(session *store.Session, executions []Execution) error {
	visible := session.Authority().Visible()
	if visible.All() {
		return nil
	}
	var others []*ID
	for i := range executions {
		e := &executions[i]
		if e.RootID != 0 && e.RootID != e.ID {
			others = append(others, &e.RootID)
		}
		if e.Reason == ReasonUpstream {
			others = append(others, &e.BlockerID)
		}
	}
	groupOf, err := session.GroupsOfExecutions(store.IDsOf(others, func(id *ID) ID { return *id })...)
	for _, id := range others {
		if !visible.Has(groupOf[*id]) {
			*id = 0
		}
	}
	return err
}
