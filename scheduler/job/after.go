package job

import (
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/schedule"
)

// After is due when all of the given jobs have succeeded, once in each run of their workflow. The
// job inherits the due time of the root, the one job that they all descend from, and reads their
// results with [Run.Result]. If one of them does not succeed, the job is skipped.
func After(jobs ...*SystemJob) Schedule { return after(schedule.Succeeded, jobs) }

// AfterFailure is like [After], but is due when all of the jobs have ended and at least one has failed.
func AfterFailure(jobs ...*SystemJob) Schedule { return after(schedule.Failed, jobs) }

// AfterFinish is like [After], but is due when all of the jobs have ended, whether they succeeded or
// failed. It is skipped only if none of them ran to its end, or if the run is cancelled.
func AfterFinish(jobs ...*SystemJob) Schedule { return after(schedule.Finished, jobs) }

func after(when schedule.Condition, jobs []*SystemJob) Schedule {
	refs := make([]schedule.JobRef, len(jobs))
	for i, upstream := range jobs {
		refs[i].Name = "(nil)" // Start-up then reports it, with all the other mistakes.
		if upstream != nil && upstream.declaration != nil {
			refs[i] = schedule.JobRef{Group: upstream.declaration.Definition.Group, Name: upstream.declaration.Definition.Name}
		}
	}
	return Schedule{schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: when}}
}

// Upstream is a job that this one ran after, as it ended in this run of their workflow.
type Upstream struct {
	JobID       string `json:"job_id"`
	JobName     string `json:"job_name"`
	JobGroup    string `json:"job_group"`
	ExecutionID string `json:"execution_id"`
	// Status is SUCCESS, FAILED, CANCELLED, SKIPPED or MISSED.
	Status string `json:"status"`
	// Result is the last text that it gave to [Run.SetResult], with its secrets masked.
	Result string `json:"result"`
}

// Upstream lists the jobs that this one ran directly after. It is empty unless the trigger is [TriggerAfter].
func (r *Run) Upstream() []Upstream {
	if r.upstream == nil {
		return nil
	}
	return *r.upstream
}

// Result gives the result of the upstream job that has a name, ignoring case. Where two of them have
// one name, give "group/name". It reports false unless exactly one matches.
func (r *Run) Result(name string) (text string, ok bool) {
	name, matches := typed.Fold(name), 0
	for _, upstream := range r.Upstream() {
		if name == typed.Fold(upstream.JobName) || name == typed.Fold(upstream.JobGroup+"/"+upstream.JobName) {
			text = upstream.Result
			matches++
		}
	}
	if matches != 1 {
		return "", false
	}
	return text, true
}

// SetUpstream sets what [Run.Upstream] lists. Belfry calls it before the attempt; tests will find package jobtest handier.
func (r *Run) SetUpstream(upstream []Upstream) {
	if len(upstream) > 0 {
		r.upstream = &upstream
	}
}
