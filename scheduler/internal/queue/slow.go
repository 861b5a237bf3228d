package queue

import "github.com/belfry/belfry/scheduler/internal/store"

// addSlowChecks notes when each execution that has just begun will have outlasted its expected
// duration. That time is kept in SQL because it can come while the execution waits for a retry.
func (q *Queue) addSlowChecks(session *store.Session, works []*store.Work) error {
	var checks []store.SlowCheck
	for _, work := range works {
		if work.HasSlowCheck || work.Execution.Status != store.Running || work.Execution.InBackfill() {
			continue
		}
		rules, _ := q.catalog.Rules(work.Policy) // The attempt fails for a policy that cannot be read.
		if rules.ExpectedDuration > 0 {
			work.HasSlowCheck = true
			checks = append(checks, store.SlowCheck{ExecutionID: work.ExecutionID, QueueKey: work.QueueKey, SlowAt: work.StartedAt + rules.ExpectedDuration})
		}
	}
	return session.AddSlowChecks(checks)
}

// ReportSlow opens an incident for each of the checked executions that is still unfinished. The lock
// on its queue row puts the incident before the success that closes it.
func (q *Queue) ReportSlow(session *store.Session, checks []store.SlowCheck) error {
	keys := make([]store.QueueKey, len(checks))
	for i, check := range checks {
		keys[i] = check.QueueKey
	}
	rows, err := session.LockQueueRows(keys)
	if err != nil {
		return err
	}
	if checks, err = q.putOffSlowChecks(session, checks, rows); err != nil {
		return err
	}
	unfinished := make(map[store.ID]bool, len(rows))
	for _, row := range rows {
		unfinished[row.ExecutionID] = !row.Cancelled
	}
	var incidents []store.Incident
	for _, check := range checks {
		if unfinished[check.ExecutionID] {
			incidents = append(incidents, store.Incident{
				JobID: check.JobID, Cause: store.CauseSlow, ExecutionID: check.ExecutionID, OpenedAt: check.SlowAt, PendingNews: store.Opened,
			})
		}
	}
	if err := session.DeleteSlowChecks(store.IDsOf(checks, func(c store.SlowCheck) store.ID { return c.ExecutionID })); err != nil {
		return err
	}
	return session.AddIncidents(incidents)
}
