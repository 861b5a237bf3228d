package store

import "gorm.io/gorm"

// RunEnding is how a run on an executor came out.
type RunEnding string

// The endings. Only a callback gives RunSucceeded.
const (
	RunOpen      RunEnding = ""
	RunSucceeded RunEnding = "succeeded"
	RunFailed    RunEnding = "failed"
	RunCancelled RunEnding = "cancelled"
)

// ExecutorRun is a row of executor_runs. It is stored before the run is sent, so that no callback can come first.
type ExecutorRun struct {
	LogID       int64 `gorm:"primaryKey;autoIncrement:false"`
	ExecutionID ID    // Or the id of a part.
	Attempt     int   // The one that sent it.
	// Ordinal counts the execution's runs. It is unique, so two nodes that both think they have the execution cannot both send one.
	Ordinal  int
	App      string
	Address  string
	NamesApp bool
	// JobKey is the jobId that the executor knows the run by. HeldKey is the same for as long as no other run
	// may have that id at this address.
	JobKey   int32
	HeldKey  *int32
	SentAt   int64
	Deadline int64
	Ending   RunEnding
	Message  string
	EndedAt  int64
	ToKill   bool // Belfry has ended it, and the executor has not heard so yet.
}

// AddExecutorRun stores a run unless one of its unique keys is taken, and reports whether the run is stored now.
// It is safe to call again after an error.
func (s *Session) AddExecutorRun(run ExecutorRun) (added bool, err error) {
	if err := failure(s.db.Clauses(keepExisting).Create(&run)); err != nil {
		return false, err
	}
	stored, err := s.ExecutorRun(run.LogID)
	return stored != nil && stored.ExecutionID == run.ExecutionID && stored.Attempt == run.Attempt, err
}

// ExecutorRun returns a run, or nil.
func (s *Session) ExecutorRun(logID int64) (*ExecutorRun, error) {
	return first[ExecutorRun](s.db.Where("log_id = ?", logID))
}

// LatestExecutorRun returns the last run that was sent for an execution, or nil.
func (s *Session) LatestExecutorRun(executionID ID) (*ExecutorRun, error) {
	return first[ExecutorRun](s.db.Where("execution_id = ?", executionID).Order("ordinal DESC"))
}

// HeldJobKeys tells which of some keys are held at an address.
func (s *Session) HeldJobKeys(address string, jobKeys []int32) ([]int32, error) {
	return pluck[int32](s.db.Model(&ExecutorRun{}).Where("address = ? AND held_key IN ?", address, jobKeys), "held_key")
}

// CountOpenExecutorRuns counts the runs that are under way at each of some addresses.
func (s *Session) CountOpenExecutorRuns(addresses []string) (map[string]int, error) {
	type load struct {
		Address string
		Runs    int
	}
	loads, err := all[load](s.db.Table("belfry_executor_runs").Select("address, COUNT(*) AS runs").
		Where("address IN ? AND held_key IS NOT NULL AND ending = ''", addresses).Group("address"))
	counts := make(map[string]int, len(loads))
	for _, l := range loads {
		counts[l.Address] = l.Runs
	}
	return counts, err
}

// EndExecutorRun stores the first ending of a run, and ignores any later one. A run that holds no key in the
// argument frees the one that it has.
func (s *Session) EndExecutorRun(run ExecutorRun) error {
	return failure(s.db.Model(&ExecutorRun{}).Where("log_id = ? AND ending = ''", run.LogID).Updates(map[string]any{
		"ending": string(run.Ending), "message": run.Message, "ended_at": run.EndedAt, "to_kill": run.ToKill, "held_key": run.HeldKey,
	}))
}

// NoteExecutorRunKilled stores that the executor has been told to stop a run.
func (s *Session) NoteExecutorRunKilled(logID int64) error {
	return s.exec("UPDATE belfry_executor_runs SET to_kill = ? WHERE log_id = ?", false, logID)
}

// DeleteExecutorRuns deletes at most BatchSize runs.
func (s *Session) DeleteExecutorRuns(logIDs ...int64) error {
	if len(logIDs) == 0 {
		return nil
	}
	return s.deleteWhere("belfry_executor_runs", "log_id IN ?", logIDs)
}

// leftExecutorRuns picks the runs whose execution or part has finished, or is gone.
func (s *Session) leftExecutorRuns() *gorm.DB {
	return s.db.Table("belfry_executor_runs AS r").
		Joins("LEFT JOIN belfry_executions x ON x.id = r.execution_id LEFT JOIN belfry_parts p ON p.id = r.execution_id").
		Where("COALESCE(x.status, p.status, '') NOT IN ?", []string{string(Queued), string(Running), string(Retrying)}).Limit(BatchSize)
}

// OrphanedExecutorRuns returns some runs that are under way although nothing waits for them any more.
func (s *Session) OrphanedExecutorRuns() ([]ExecutorRun, error) {
	return all[ExecutorRun](s.leftExecutorRuns().Select("r.*").Where("r.ending = ''"))
}

// SpentExecutorRuns returns the ids of some runs that are needed no more. One that holds a key below
// reusedBelow, or is yet to be killed, is needed unless it ended before a time.
func (s *Session) SpentExecutorRuns(reusedBelow int32, endedBefore int64) ([]int64, error) {
	const free = "NOT r.to_kill AND (r.held_key IS NULL OR r.held_key >= ?)"
	return pluck[int64](s.leftExecutorRuns().Where("r.ending <> '' AND ("+free+" OR r.ended_at < ?)", reusedBelow, endedBefore), "r.log_id")
}

// ExecutorRunsToKill returns some runs that are yet to be killed, on executors that have registered since a time.
func (s *Session) ExecutorRunsToKill(seenSince int64) ([]ExecutorRun, error) {
	return all[ExecutorRun](s.db.Table("belfry_executor_runs AS r").Select("r.log_id, r.app, r.address, r.names_app, r.job_key").
		Joins("JOIN belfry_executors e ON e.app = r.app AND e.address = r.address").Where("r.to_kill AND e.seen_at >= ?", seenSince).Limit(BatchSize))
}
