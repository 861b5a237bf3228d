package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/job"
)

// A run keeps the graph that it began with, while its steps start with their jobs' present definitions.
// A job that has been put after other jobs meanwhile may want results that this run cannot give it.
// That edit is for later runs, and must not make this one fail.

// inputs is the upstream results that a definition cannot do without.
type inputs struct {
	itemsFrom string // A job's id, or empty.
	results   []templated.ResultUse
}

// inputsOf finds none in what it cannot read, which is refused when it is to run. A system job has
// none either, because only its present code can run.
func (q *Queue) inputsOf(row *store.Job) (in inputs) {
	if row.System() {
		return in
	}
	if rules, err := q.catalog.Rules(row.Policy); err == nil {
		in.itemsFrom = rules.FanOut.From
	}
	if templated.IsMarked(row.Params) {
		values, _ := q.catalog.Values(row.Params, "")
		in.results = templated.ResultUses(row.Handler, templated.Read(row.Handler, row.Params, values))
	}
	return in
}

func (in inputs) areNone() bool { return in.itemsFrom == "" && len(in.results) == 0 }

func (in inputs) areGiven(run *store.Run, step *store.Step) bool {
	upstream := upstreamOf(run, step)
	if in.itemsFrom != "" && !slices.ContainsFunc(upstream, func(u job.Upstream) bool { return u.JobID == in.itemsFrom }) {
		return false
	}
	var told job.Run
	told.SetUpstream(upstream)
	return !slices.ContainsFunc(in.results, func(use templated.ResultUse) bool {
		_, found := told.Result(use.Name)
		return !found
	})
}

// upstreamOf lists the steps that one runs directly after, without their results.
func upstreamOf(run *store.Run, step *store.Step) (upstream []job.Upstream) {
	for _, place := range step.After {
		before := &run.Steps[place]
		upstream = append(upstream, job.Upstream{
			JobID: before.JobID.String(), JobName: before.Name, JobGroup: before.Group,
			ExecutionID: before.ExecutionID.String(), Status: string(before.Status),
		})
	}
	return upstream
}

// fittedToRun gives a step's job as it is now, or as it was when the run began if it now wants other results.
func (s *stepper) fittedToRun(run *store.Run, step *store.Step, row *store.Job) (*store.Job, error) {
	if step.Version == 0 || step.Version == row.Version || s.inputsOf(row).areGiven(run, step) {
		return row, nil
	}
	versions, err := s.session.JobVersions(row.ID, step.Version, 1)
	if len(versions) == 0 || !versions[0].KeepsSecrets {
		return row, err
	}
	earlier, then := *row, versions[0].Definition
	earlier.Handler, earlier.Params, earlier.Policy, earlier.Secrets = then.Handler, then.Params, then.Policy, versions[0].Secrets
	return &earlier, nil
}

// suitsItsRun reports whether a waiting execution can be given a job's new definition.
func (q *Queue) suitsItsRun(session *store.Session, x *store.Execution, row *store.Job) (bool, error) {
	if !x.IsStep() {
		return true, nil
	}
	in := q.inputsOf(row)
	if in.areNone() {
		return true, nil
	}
	run, err := session.Run(x.RootID)
	if run == nil || run.StepOf(x.ID) == nil {
		return true, err
	}
	return in.areGiven(run, run.StepOf(x.ID)), nil
}
