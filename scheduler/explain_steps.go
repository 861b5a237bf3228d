package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// The verdicts that only a workflow's step can get. Explanation.Execution is then the root's.
const (
	AwaitsUpstream Verdict = "awaits_upstream" // The run is under way, and Reason names the steps that it waits for.
	AwaitsNode     Verdict = "awaits_node"     // It is ready, and no node can run it.
	NotInRun       Verdict = "not_in_run"      // The root's run began before the job joined its workflow.
)

// RootHidden is the verdict for a step that has no execution for a time, if the caller may not see its root's history.
const RootHidden Verdict = "root_hidden"

// explainByStepRows is explainByHistory for the executions that a job has had as a step.
func (r *reader) explainByStepRows(session *store.Session, id ID, from, through int64) (Explanation, error) {
	rows, err := session.ListExecutions(store.ExecutionQuery{JobID: id, Trigger: job.TriggerAfter, From: from, To: through + 1, OldestFirst: true}, 2)
	for i := 0; i < len(rows) && err == nil; i++ {
		due := rows[i].ListedAt
		if due < from {
			due, err = r.dueInRange(session, &rows[i], from)
		}
		if err == nil && due <= through {
			return r.explainRow(session, &rows[i], max(due-rows[i].ListedAt, 0)+rows[i].ScheduledAt)
		}
	}
	return Explanation{}, err
}

// explainByRoot answers for a step that has no execution in a period, by what its root did then.
func (s *Scheduler) explainByRoot(ctx context.Context, step *store.Job, from, through int64) (Explanation, error) {
	session := s.store.Session(ctx)
	roots, err := session.Links(step.RootID)
	if err != nil {
		return Explanation{}, err
	}
	found, err := s.explain(ctx, step.RootID, from, through)
	found.Root, found.RunLater = roots[0].Name, nil
	if err != nil || found.Execution == nil {
		return found, err
	}
	run, err := session.Run(found.Execution.RootID)
	found.Verdict = NotInRun
	if run == nil {
		return found, err
	}
	place := slices.IndexFunc(run.Steps, func(other store.Step) bool { return other.JobID == step.ID })
	switch {
	case place < 0:
	case !run.Steps[place].Undecided():
		found.Verdict, found.Execution, found.Root = Expired, nil, ""
	case run.Steps[place].ReadyAt != 0:
		found.Verdict = AwaitsNode
	default:
		found.Verdict = AwaitsUpstream
		found.Reason, err = awaitedNames(session, run, place)
	}
	return found, err
}

func awaitedNames(session *store.Session, run *store.Run, place int) (string, error) {
	visible, err := stepsIn(session, session.Authority().Visible(), stepsOf(run))
	var names []string
	for _, before := range run.Steps[place].After {
		if !run.Steps[before].Ended() {
			name := "…"
			if visible[before] {
				name = run.Steps[before].Name
			}
			names = append(names, name)
		}
	}
	return listNames(names), err
}

// describeRun fills in what an execution's page needs to know of its run.
func describeRun(session *store.Session, e *Execution) error {
	if e.RootID == 0 {
		return nil
	}
	run, err := session.Run(e.RootID)
	if run == nil {
		return err
	}
	e.RunStatus = run.Status
	if cause := run.StepOf(e.BlockerID); cause != nil && e.BlockerID != 0 && e.Reason == ReasonUpstream {
		e.Cause = &Cause{JobName: cause.Name, Status: cause.Status}
	}
	return nil
}

// Cause is the step that another was skipped because of.
type Cause struct {
	JobName string
	Status  Status
}
