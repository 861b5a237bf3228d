package store

import (
	"database/sql"
	"slices"

	"gorm.io/gorm/clause"
)

// Assignment is a row of assignments: who carries an unfinished execution, and all that another
// node would need to carry on. It is deleted by the transaction that stores the outcome.
type Assignment struct {
	JobID ID `gorm:"primaryKey;autoIncrement:false"`
	// Slot is 0 where overlap is forbidden, so the primary key is the job's lock. Otherwise it is
	// the execution's id.
	Slot        ID `gorm:"primaryKey;autoIncrement:false"`
	ExecutionID ID
	Owner       string // A node's id; empty while the execution waits for one.
	Epoch       int    // Grows whenever an owner lets go, so a node that gets it back is not its old self.
	Need        string
	Policy      Policy
	Secrets     string // Sealed with the params they were given for, whatever the job becomes.
	FromCode    bool   // A system job's own params, which each node reads from its code.
	Manual      bool   `gorm:"column:is_manual"`
	Paces       bool   // A fixed delay counts from this execution's finish.
	Cancelled   bool
	Lateness    int64 // How long after its due time the execution was stored.
	Losses      int
	Retries     int
	RetryAt     int64
}

// Assignments reads the jobs' assignments without locking them.
func (s *Session) Assignments(jobIDs ...ID) ([]Assignment, error) {
	return s.assignments(jobIDs, noLock)
}

// LockAssignments locks the jobs' assignments: the first step of any write to an unfinished execution.
func (s *Session) LockAssignments(jobIDs ...ID) ([]Assignment, error) {
	return s.assignments(jobIDs, waitForLock)
}

const assignmentColumns = "job_id, slot, execution_id, owner, epoch, need, policy, secrets, from_code, is_manual, paces, cancelled, " +
	"lateness, losses, retries, retry_at"

func (s *Session) assignments(jobIDs []ID, lock string) ([]Assignment, error) {
	return selectByJob(s, "belfry_assignments", assignmentColumns, jobIDs, lock, func(rows *sql.Rows, a *Assignment) error {
		return rows.Scan(&a.JobID, &a.Slot, &a.ExecutionID, &a.Owner, &a.Epoch, &a.Need, &a.Policy, &a.Secrets, &a.FromCode, &a.Manual,
			&a.Paces, &a.Cancelled, &a.Lateness, &a.Losses, &a.Retries, &a.RetryAt)
	})
}

func (s *Session) addAssignments(assignments []Assignment) error {
	size := func(a *Assignment) int { return len(a.Secrets) }
	return insertPlain(s, "belfry_assignments", assignmentColumns, assignments, size, func(args []any, a *Assignment) []any {
		return append(args, int64(a.JobID), int64(a.Slot), int64(a.ExecutionID), a.Owner, int64(a.Epoch), a.Need, string(a.Policy), a.Secrets,
			a.FromCode, a.Manual, a.Paces, a.Cancelled, a.Lateness, int64(a.Losses), int64(a.Retries), a.RetryAt)
	})
}

// LockOwners is LockAssignments, reading only who the owner is and what others may have changed.
func (s *Session) LockOwners(jobIDs ...ID) ([]Assignment, error) {
	const columns = "execution_id, owner, epoch, paces, cancelled"
	return selectByJob(s, "belfry_assignments", columns, jobIDs, waitForLock, func(rows *sql.Rows, a *Assignment) error {
		return rows.Scan((*int64)(&a.ExecutionID), &a.Owner, &a.Epoch, &a.Paces, &a.Cancelled)
	})
}

// AssignmentsOf returns the keys and flags of what the owners carry.
func (s *Session) AssignmentsOf(owners ...string) ([]Assignment, error) {
	return all[Assignment](s.db.Select("job_id", "execution_id", "owner", "epoch", "need", "cancelled", "losses").Where("owner IN ?", owners))
}

// Owners returns every node that carries something.
func (s *Session) Owners() ([]string, error) {
	return pluck[string](s.db.Model(&Assignment{}).Distinct("owner").Where("owner <> ''"), "owner")
}

// CountManualRuns counts the unfinished manual runs that a node carries.
func (s *Session) CountManualRuns(owner string) (int64, error) {
	return count(s.db.Model(&Assignment{}).Where("owner = ? AND is_manual", owner))
}

// SaveAssignments stores changes to assignments that the caller has locked.
func (s *Session) SaveAssignments(assignments []Assignment) error {
	return insert(s, assignments, func(a *Assignment) int { return len(a.Secrets) }, clause.OnConflict{UpdateAll: true})
}

// Step is one move of an unfinished execution: the two rows as they should now be.
type Step struct {
	Assignment Assignment
	Execution  Execution
	Ended      *Attempt // The attempt that this step ends, if any.
	// Abandons is set when the wait for a retry is interrupted: the last attempt was the last after all.
	Abandons bool
}

// Apply stores steps whose assignments the caller has locked.
func (s *Session) Apply(steps []*Step) error {
	var (
		executions = make([]Execution, 0, len(steps))
		attempts   []Attempt
		finished   []*Execution
		going      []Assignment
	)
	for _, step := range steps {
		executions = append(executions, step.Execution)
		if step.Ended != nil && step.Ended.Status != Success {
			attempts = append(attempts, *step.Ended)
		}
		if step.Execution.Status.Finished() {
			finished = append(finished, &step.Execution)
		} else {
			going = append(going, step.Assignment)
		}
		if step.Abandons {
			last := s.db.Model(&Attempt{}).Where("execution_id = ? AND number = ? AND status = ?", step.Execution.ID, step.Execution.Attempt, Retry)
			if err := failure(last.Update("status", Failed)); err != nil {
				return err
			}
		}
	}
	if err := s.SaveAssignments(going); err != nil {
		return err
	}
	if err := s.saveStates(executions); err != nil {
		return err
	}
	if err := insert(s, attempts, func(a *Attempt) int { return len(a.Error) }, keepExisting); err != nil {
		return err
	}
	return s.finish(finished)
}

func (s *Session) finish(executions []*Execution) error {
	for part := range slices.Chunk(executions, BatchSize) {
		jobIDs, ids := keys(IDsOf(part, func(e *Execution) ID { return e.JobID })), keys(IDsOf(part, func(e *Execution) ID { return e.ID }))
		condition := " WHERE job_id IN " + placeholders(len(jobIDs)) + " AND execution_id IN " + placeholders(len(ids))
		err := s.exec(s.deleteFrom("belfry_assignments")+condition, bind(bind(nil, jobIDs), ids)...)
		if err != nil {
			return err
		}
	}
	outcomes := make([]Outcome, len(executions))
	for i, e := range executions {
		outcomes[i] = Outcome{JobID: e.JobID, ExecutionID: e.ID, Status: e.Status, Count: 1, ListedAt: e.ListedAt, At: e.FinishedAt}
	}
	return s.Tally(outcomes)
}

// Hold is one node's tenure of an unfinished execution. It ends when the node lets go or is taken over.
type Hold struct {
	JobID, Slot, ExecutionID ID
	Owner                    string
	Epoch                    int
}

// Hold names the present tenure.
func (a *Assignment) Hold() Hold {
	return Hold{JobID: a.JobID, Slot: a.Slot, ExecutionID: a.ExecutionID, Owner: a.Owner, Epoch: a.Epoch}
}

// StillHeld tells which of the holds have not ended. It takes no lock.
func (s *Session) StillHeld(holds []Hold) (map[Hold]bool, error) {
	assignments, err := s.Assignments(IDsOf(holds, func(h Hold) ID { return h.JobID })...)
	held := make(map[Hold]bool, len(holds))
	for i := range assignments {
		held[assignments[i].Hold()] = true
	}
	return held, err
}
