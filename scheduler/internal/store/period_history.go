package store

import "database/sql"

// Trace is what a row of history says of the due times that it stands for.
type Trace struct {
	First, Last int64
	Status      Status // For a workflow's root that succeeded, it is that of the whole run.
	StartedAt   int64
	position    ExecutionPosition
	runBegun    ID // The execution's own id if it is the root of a run, and otherwise 0.
}

// InBackfill reports whether the row is an execution of a backfill.
func (t Trace) InBackfill() bool { return t.position.ManualID < 0 }

// tracesPerRead is large, since a period can have a hundred thousand rows and each is a few numbers.
const tracesPerRead = 5000

// EachTrace visits a job's rows for the due times of a period: their own, and those of later runs by hand or by a backfill.
func (s *Session) EachTrace(jobID ID, from, through int64, visit func(Trace)) error {
	reachingIn, err := s.LastDueRow(jobID, from)
	if err != nil {
		return err
	}
	if x := reachingIn; x != nil && x.LastScheduledAt >= from {
		visit(Trace{First: x.ScheduledAt, Last: x.LastScheduledAt, Status: x.Status, StartedAt: x.StartedAt})
	}
	query := "SELECT scheduled_at, last_scheduled_at, status, started_at, listed_at, manual_id, CASE WHEN root_id = id THEN id ELSE 0 END" +
		" FROM " + s.through("belfry_executions", "executions_due") +
		" WHERE job_id = ? AND listed_at >= ? AND (listed_at > ? OR manual_id > ?) AND (listed_at <= ? OR manual_id <> 0)" +
		" AND scheduled_at BETWEEN ? AND ? ORDER BY listed_at, manual_id LIMIT ?"
	scan := func(rows *sql.Rows, t *Trace) error {
		return rows.Scan(&t.First, &t.Last, (*string)(&t.Status), &t.StartedAt, &t.position.ListedAt, (*int64)(&t.position.ManualID), (*int64)(&t.runBegun))
	}
	for after := (ExecutionPosition{ListedAt: from - 1, ManualID: ID(Never)}); ; {
		traces, err := selectPlain(s, scan, query, int64(jobID), after.ListedAt, after.ListedAt, int64(after.ManualID), through, from, through, tracesPerRead)
		if err != nil {
			return err
		}
		runs, err := s.RunStatuses(IDsOf(traces, func(t Trace) ID { return t.runBegun })...)
		for _, trace := range traces {
			if ofRun := runs[trace.runBegun]; ofRun != "" && trace.Status == Success {
				trace.Status = ofRun
			}
			visit(trace)
		}
		if err != nil || len(traces) < tracesPerRead {
			return err
		}
		after = traces[len(traces)-1].position
	}
}
