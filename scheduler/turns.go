package scheduler

import (
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Backlog is what waits behind a job's unfinished execution.
type Backlog struct {
	Waiting   int   // Executions that wait for its lock.
	ToCatchUp int64 // Missed due times that fire_all has yet to make executions of.
}

// noteBacklogs asks only about the jobs whose unfinished executions say that something may wait.
func noteBacklogs(session *store.Session, jobs []Job, unfinished []store.QueueRow) error {
	var awaited []ID
	for _, row := range unfinished {
		if row.Awaited || row.CatchesUpAll() {
			awaited = append(awaited, row.JobID)
		}
	}
	waiting, err := session.CountWaitingForLock(awaited)
	if err != nil {
		return err
	}
	catchUps, err := session.CatchUpsOf(awaited...)
	missed := map[ID]int64{}
	for _, catchUp := range catchUps {
		for _, span := range catchUp.Spans {
			missed[catchUp.JobID] += span.Count
		}
	}
	for i := range jobs {
		jobs[i].Backlog = Backlog{Waiting: waiting[jobs[i].ID], ToCatchUp: missed[jobs[i].ID]}
	}
	return err
}

// endCatchUp gives an outcome to the missed due times that a job has yet to run under fire_all.
func (c *change) endCatchUp(d *draft, disabling bool) error {
	if Misfire(d.Misfire) != FireAll {
		return nil
	}
	return c.node.Queue.EndCatchUp(c.session, d.ID, disabling)
}

// explainRowless is about a due time that the mark has passed and history has no row for.
func explainRowless(session *store.Session, jobID ID, due int64) (Explanation, error) {
	catchUps, err := session.CatchUpsOf(jobID)
	for _, catchUp := range catchUps {
		for _, span := range catchUp.Spans {
			if span.First <= due && due <= span.Last {
				return Explanation{Verdict: Pending, DueAt: instant(due), MissedFor: span.Reason}, nil
			}
		}
	}
	return Explanation{Verdict: Expired, DueAt: instant(due)}, err
}

// noteBackfill adds a backfill's run to an answer that has no execution of its own.
func (r *reader) noteBackfill(session *store.Session, found Explanation, jobID ID, from, through int64) (Explanation, error) {
	if found.Execution != nil || found.Verdict == Pending {
		return found, nil
	}
	run, err := session.LastBackfillRun(jobID, from, through)
	if run == nil {
		return found, err
	}
	later, err := r.execution(run)
	found.RunLater = &later
	return found, err
}
