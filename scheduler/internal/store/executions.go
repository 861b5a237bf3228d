package store

import (
	"database/sql"
	"strconv"

	"github.com/belfry/belfry/scheduler/job"
)

// Execution is a row of executions.
type Execution struct {
	ID    ID `gorm:"primaryKey;autoIncrement:false"`
	JobID ID
	// ListedAt is the row's place in history: its due time, or when a manual run was asked for.
	ListedAt int64
	// ManualID is the id again on a manual run, which puts it outside the unique key on due times.
	// On a step it is the RootID.
	// On a backfill's execution it is the BackfillManualID.
	ManualID ID
	RootID   ID // The execution that began its workflow's run, which may be this one, or 0.

	JobName   string
	JobGroup  string
	Handler   string
	Params    string
	OneOff    string // The names, with commas between, of the params that were given for this run alone.
	Inherited Sources

	Trigger         job.Trigger `gorm:"column:triggered_by"`
	Actor           string
	Status          Status
	Reason          Reason
	BlockerID       ID
	DueCount        int64
	ScheduledAt     int64
	LastScheduledAt int64
	StartedAt       int64
	FinishedAt      int64

	// These describe the latest attempt, which gets a row in attempts only if it ends other than in success.
	Node             string
	Attempt          int
	AttemptStartedAt int64
	ProgressDone     int64
	ProgressTotal    int64
	Unresponsive     bool
	Summary          string // The first line of the error.
	Result           string

	Part Part `gorm:"-"` // It is zero unless the id is that of a part.
}

// failureKey is the value of the indexed column "mishap", which finds one job's few failures among its many successes. It is
// empty until an outcome other than success, so a successful run never has to move in that index.
func failureKey(jobID ID, status Status) string {
	if status == "" || status == Success || !status.Finished() {
		return ""
	}
	return string(status) + " " + jobID.String()
}

// lengthClass is the value of the indexed column "reach", which finds the ranges that cover a time: the
// number of hex digits in a range's length. A row of class n begins less than 16ⁿ ms before any time that it covers.
func lengthClass(e *Execution) int64 {
	if e.DueCount <= 1 {
		return 0
	}
	return int64(len(strconv.FormatInt(e.LastScheduledAt-e.ListedAt, 16)))
}

// longestClass is over 500 years.
const longestClass = 11

// Attempt is a row of attempts.
type Attempt struct {
	ExecutionID ID  `gorm:"primaryKey;autoIncrement:false"`
	Number      int `gorm:"primaryKey;autoIncrement:false"`
	Status      Status
	Node        string
	StartedAt   int64
	FinishedAt  int64
	Error       string
	ExitCode    *int // Of a command.
}

const executionColumns = "id, job_id, listed_at, manual_id, root_id, job_name, job_group, handler, params, one_off, COALESCE(inherited, ''), " +
	"triggered_by, actor, status, reason, blocker_id, due_count, scheduled_at, last_scheduled_at, started_at, finished_at, " +
	"node, attempt, attempt_started_at, progress_done, progress_total, unresponsive, summary, result"

// scanExecution names the underlying types, for which database/sql needs no reflection.
func scanExecution(rows *sql.Rows, e *Execution) error {
	return rows.Scan((*int64)(&e.ID), (*int64)(&e.JobID), &e.ListedAt, (*int64)(&e.ManualID), (*int64)(&e.RootID),
		&e.JobName, &e.JobGroup, &e.Handler, &e.Params, &e.OneOff, (*string)(&e.Inherited),
		(*string)(&e.Trigger), &e.Actor, (*string)(&e.Status), (*string)(&e.Reason), (*int64)(&e.BlockerID), &e.DueCount,
		&e.ScheduledAt, &e.LastScheduledAt, &e.StartedAt, &e.FinishedAt,
		&e.Node, &e.Attempt, &e.AttemptStartedAt, &e.ProgressDone, &e.ProgressTotal, &e.Unresponsive, &e.Summary, &e.Result)
}

// Executions returns those of the executions and parts that exist.
func (s *Session) Executions(ids ...ID) ([]Execution, error) {
	ids, partIDs := splitParts(ids, itself)
	found, err := gather(ids, func(part []int64) ([]Execution, error) {
		query := "SELECT " + executionColumns + " FROM " + s.through("belfry_executions", "PRIMARY") + " WHERE id IN " + list(part)
		return selectAbout(s, len(part), scanExecution, query)
	})
	if err != nil {
		return nil, err
	}
	parts, err := s.parts(partIDs)
	return append(found, parts...), err
}

// ExistingExecutions returns those of the ids that history still has.
func (s *Session) ExistingExecutions(ids []ID) ([]ID, error) {
	return gather(ids, func(part []int64) ([]ID, error) {
		return pluck[ID](s.db.Model(&Execution{}).Where("id IN ?", part), "id")
	})
}

// LockExecutions keeps executions from being deleted meanwhile.
func (s *Session) LockExecutions(ids ...ID) ([]Execution, error) {
	return gather(ids, func(part []int64) ([]Execution, error) {
		return all[Execution](s.from("belfry_executions", "PRIMARY").Clauses(forUpdate).Where("id IN ?", part))
	})
}

// Attempts returns an execution's attempts that ended other than in success, oldest first.
func (s *Session) Attempts(id ID) ([]Attempt, error) {
	return all[Attempt](s.db.Where("execution_id = ?", id).Order("number"))
}

// AddExecutions stores new executions.
func (s *Session) AddExecutions(executions []Execution) error {
	s.noteHistory(executions)
	const columns = "id, job_id, listed_at, manual_id, job_name, job_group, handler, params, one_off, triggered_by, actor, status, reason, " +
		"blocker_id, due_count, scheduled_at, last_scheduled_at, started_at, finished_at, node, attempt, attempt_started_at, " +
		"progress_done, progress_total, unresponsive, summary, result, mishap, reach, root_id, inherited"
	size := func(e *Execution) int { return len(e.Params) + len(e.Inherited) }
	const optional = "manual_id, actor, reason, blocker_id, finished_at, progress_done, progress_total, unresponsive, mishap, reach, root_id, inherited"
	return insertPlain(s, insertion{"belfry_executions", columns, optional}, executions, size, func(args []any, e *Execution) []any {
		return append(args, int64(e.ID), int64(e.JobID), e.ListedAt, int64(e.ManualID), e.JobName, e.JobGroup, e.Handler, e.Params, e.OneOff,
			string(e.Trigger), e.Actor, string(e.Status), string(e.Reason), int64(e.BlockerID), e.DueCount, e.ScheduledAt, e.LastScheduledAt,
			e.StartedAt, e.FinishedAt, e.Node, int64(e.Attempt), e.AttemptStartedAt, e.ProgressDone, e.ProgressTotal, e.Unresponsive, e.Summary, e.Result,
			failureKey(e.JobID, e.Status), lengthClass(e), int64(e.RootID), string(e.Inherited))
	})
}

var executionID = idColumn[Execution]{"id", func(e *Execution) ID { return e.ID }}

// ExtendGaps stores the new ends of SKIPPED and MISSED rows.
func (s *Session) ExtendGaps(gaps []Execution) error {
	s.noteHistory(gaps)
	return updateEach(s, "belfry_executions", gaps, small, executionID,
		column[Execution]{"due_count", func(e *Execution) any { return e.DueCount }},
		column[Execution]{"last_scheduled_at", func(e *Execution) any { return e.LastScheduledAt }},
		column[Execution]{"finished_at", func(e *Execution) any { return e.FinishedAt }},
		column[Execution]{"reach", func(e *Execution) any { return lengthClass(e) }},
	)
}

// SaveProgress stores how far running attempts say they are.
func (s *Session) SaveProgress(executions []Execution) error {
	progress := []column[Execution]{
		{"progress_done", func(e *Execution) any { return e.ProgressDone }},
		{"progress_total", func(e *Execution) any { return e.ProgressTotal }},
	}
	executions, parts := splitParts(executions, idOfExecution)
	if err := updateEach(s, "belfry_parts", parts, small, executionID, progress...); err != nil {
		return err
	}
	return updateEach(s, "belfry_executions", executions, small, executionID, progress...)
}

// AddAttempts stores attempts that ended other than in success.
func (s *Session) AddAttempts(attempts []Attempt) error {
	return insert(s, attempts, func(a *Attempt) int { return len(a.Error) }, keepExisting)
}

// FailLastAttempt turns an execution's latest attempt from RETRY to FAILED, since no other will follow.
func (s *Session) FailLastAttempt(x *Execution) error {
	return failure(s.db.Model(&Attempt{}).Where("execution_id = ? AND number = ? AND status = ?", x.ID, x.Attempt, Retry).Update("status", Failed))
}

// SaveStates stores how executions stand.
func (s *Session) SaveStates(executions []Execution) error {
	s.noteHistory(executions)
	executions, parts := splitParts(executions, idOfExecution)
	if err := s.savePartStates(parts); err != nil {
		return err
	}
	return updateEach(s, "belfry_executions", executions, func(e *Execution) int { return len(e.Result) + len(e.Summary) }, executionID,
		column[Execution]{"status", func(e *Execution) any { return string(e.Status) }},
		column[Execution]{"reason", func(e *Execution) any { return string(e.Reason) }},
		column[Execution]{"started_at", func(e *Execution) any { return e.StartedAt }},
		column[Execution]{"finished_at", func(e *Execution) any { return e.FinishedAt }},
		column[Execution]{"node", func(e *Execution) any { return e.Node }},
		column[Execution]{"attempt", func(e *Execution) any { return int64(e.Attempt) }},
		column[Execution]{"attempt_started_at", func(e *Execution) any { return e.AttemptStartedAt }},
		column[Execution]{"unresponsive", func(e *Execution) any { return e.Unresponsive }},
		column[Execution]{"summary", func(e *Execution) any { return e.Summary }},
		column[Execution]{"result", func(e *Execution) any { return e.Result }},
		column[Execution]{"mishap", func(e *Execution) any { return failureKey(e.JobID, e.Status) }},
	)
}
