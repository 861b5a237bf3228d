package store

// Work is an unfinished execution: its row in the queue and its row in history, as they are or are about to be.
type Work struct {
	QueueRow
	Execution Execution
	// EndedAttempt is the attempt that has ended since the rows were last stored, if one has.
	EndedAttempt *Attempt
	// GaveUpRetry is set when the wait for a retry was interrupted, so that the latest attempt was the last.
	GaveUpRetry bool
	// Reopened is set when a resume enqueues an execution that had finished.
	Reopened bool
	// Split is set when the execution is to be given its parts.
	Split *Split
	// BlockedSince is when the execution started that this one has just been skipped behind.
	BlockedSince int64
}

// WithExecutions reads the executions of queue rows.
func (s *Session) WithExecutions(rows []QueueRow) ([]*Work, error) {
	executions, err := s.Executions(IDsOf(rows, func(r QueueRow) ID { return r.ExecutionID })...)
	byID := make(map[ID]*Execution, len(executions))
	for i := range executions {
		byID[executions[i].ID] = &executions[i]
	}
	works := make([]*Work, 0, len(rows))
	for _, row := range rows {
		if x := byID[row.ExecutionID]; x != nil {
			works = append(works, &Work{QueueRow: row, Execution: *x})
		}
	}
	return works, err
}

// SaveDefinition stores what an execution that has not begun takes from its job.
func (s *Session) SaveDefinition(w *Work) error {
	err := s.exec("UPDATE belfry_queue SET need = ?, policy = ?, secrets = ? WHERE job_id = ? AND slot = ?",
		w.Need, string(w.Policy), w.Secrets, int64(w.JobID), int64(w.Slot))
	if err != nil {
		return err
	}
	x := &w.Execution
	return s.exec("UPDATE belfry_executions SET job_name = ?, job_group = ?, handler = ?, params = ? WHERE id = ?",
		x.JobName, x.JobGroup, x.Handler, x.Params, int64(x.ID))
}
