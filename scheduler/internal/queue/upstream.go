package queue

import (
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// Inheritance is what a step is given by its run.
type Inheritance struct {
	Zone string // The zone of the root's schedule. The step sees its due time in it.
	// Upstream has the jobs that it ran directly after, in the graph that the run began with.
	Upstream []job.Upstream
}

// InheritanceOf reads what an execution is given by its run. It is empty for one that is not a step.
// A result is as it was stored, so the secrets of the job that wrote it are masked already.
func InheritanceOf(session *store.Session, x *store.Execution) (Inheritance, error) {
	if !x.IsStep() {
		return Inheritance{}, nil
	}
	run, err := session.Run(x.RootID)
	if run == nil {
		return Inheritance{}, err
	}
	inheritance := Inheritance{Zone: run.Zone}
	var ids []store.ID
	for _, step := range run.Steps {
		if step.JobID == x.JobID {
			ids = store.IDsOf(step.After, func(place int) store.ID { return run.Steps[place].ExecutionID })
		}
	}
	results, err := session.Results(ids)
	for _, id := range ids {
		step := run.StepOf(id)
		inheritance.Upstream = append(inheritance.Upstream, job.Upstream{
			JobID: step.JobID.String(), JobName: step.Name, JobGroup: step.Group, ExecutionID: id.String(),
			Status: string(step.Status), Result: results[id],
		})
	}
	return inheritance, err
}
