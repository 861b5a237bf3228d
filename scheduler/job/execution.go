package job

import "time"

// Status is where an execution stands.
type Status string

// The statuses.
const (
	StatusQueued    Status = "QUEUED" // It waits for its time, or for its turn.
	StatusRunning   Status = "RUNNING"
	StatusRetrying  Status = "RETRYING" // It waits for its next attempt.
	StatusSuccess   Status = "SUCCESS"
	StatusFailed    Status = "FAILED"
	StatusCancelled Status = "CANCELLED"
	StatusSkipped   Status = "SKIPPED" // It would have overlapped another, or its handler returned [Skip].
	StatusMissed    Status = "MISSED"
)

// Finished reports whether the status is an outcome.
func (s Status) Finished() bool {
	return s != "" && s != StatusQueued && s != StatusRunning && s != StatusRetrying
}

// Execution is a task or a run of a job, as it stood when a client read it.
type Execution struct {
	// ID is what the handler finds in [Run.ExecutionID].
	ID string
	// JobID and JobName are empty for a task.
	JobID, JobName string
	Group, Handler string
	// Key is a task's key, if it has one.
	Key     string
	Trigger Trigger
	Status  Status
	// Reason says why it was skipped or missed.
	Reason string
	// ScheduledAt is when it is or was due. The other two are zero until they happen.
	ScheduledAt, StartedAt, FinishedAt time.Time
	// Attempt is the number of the latest attempt, or 0 before the first.
	Attempt int
	// Error is the first line of the latest attempt's error.
	Error string
	// Result is what the handler gave to [Run.SetResult].
	Result string
}
