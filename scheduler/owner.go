package scheduler

import "github.com/belfry/belfry/scheduler/internal/store"

// addOwner says whom to ask about an execution that has gone wrong. That is whoever owns its job now.
func addOwner(session *store.Session, e *Execution) error {
	if e.Status != Failed && e.Status != Missed && e.Status != Retrying {
		return nil
	}
	jobs, err := session.Jobs(e.JobID)
	if len(jobs) > 0 {
		e.JobOwner = jobs[0].Policy.Owner()
	}
	return err
}
