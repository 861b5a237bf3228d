package store

import (
	"encoding/json"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Run is a row of runs: one run of a workflow, with the graph that it began with and how far each
// step has come. Steps are decided only under its row lock, and that is why each is decided once.
type Run struct {
	RootID   ID `gorm:"primaryKey;autoIncrement:false"` // The root's execution.
	JobID    ID
	ListedAt int64
	// The due time that the steps inherit. A root's SKIPPED or MISSED range has many.
	ScheduledAt, LastScheduledAt int64
	Zone                         string
	InBackfill                   bool  // Its steps are then about the past too, like its root.
	ConfirmedAt                  int64 // When someone confirmed that it is to run in a freeze, which holds for its steps too, or 0.

	Status     Status
	Cancelled  bool
	FinishedAt int64
	LookAt     int64    // When to try again to start the steps that are ready and could not be enqueued, or 0.
	Steps      []Step   `gorm:"serializer:json"` // The root is first, and each step is after its upstream steps.
	Resumes    []Resume `gorm:"serializer:json"`
}

// Step is one job of a run.
type Step struct {
	JobID ID                 `json:"job"`
	Group string             `json:"group"`
	Name  string             `json:"name"`
	After []int              `json:"after,omitempty"` // The places of its upstream steps.
	When  schedule.Condition `json:"when,omitempty"`
	// Version is that of its job when the run began. It is 0 once the step has been decided, so a resume never goes back to it.
	Version int `json:"version,omitempty"`

	ExecutionID ID     `json:"execution,omitempty"`
	Status      Status `json:"status,omitempty"` // Empty until it is decided, then QUEUED until it has its outcome.
	Reason      Reason `json:"reason,omitempty"`
	Cause       ID     `json:"cause,omitempty"`    // The execution that it was skipped because of.
	Again       bool   `json:"again,omitempty"`    // A resume has made it undecided. It has its earlier outcome until it is decided.
	ReadyAt     int64  `json:"ready_at,omitempty"` // Since when it has been ready with no node that can run it.
	Private     bool   `json:"private,omitempty"`  // Its result repeats params that not every reader may see.

	Backfill ID   `json:"backfill,omitempty"` // It is set on a root that is part of a backfill.
	Counted  bool `json:"counted,omitempty"`  // That backfill has counted the run's outcome.
}

// Undecided reports whether the step is yet to be started or skipped.
func (s *Step) Undecided() bool { return s.Status == "" || s.Again }

// Ended reports whether the step has its outcome.
func (s *Step) Ended() bool { return !s.Undecided() && s.Status.Finished() }

// Resume is one time that a run was resumed.
type Resume struct {
	Actor string `json:"actor"`
	At    int64  `json:"at"`
}

// StepOf returns the step that has an execution, or nil.
func (r *Run) StepOf(executionID ID) *Step {
	if i := slices.IndexFunc(r.Steps, func(s Step) bool { return s.ExecutionID == executionID }); i >= 0 {
		return &r.Steps[i]
	}
	return nil
}

// Resumable reports whether the run has ended with something left to do.
func (r *Run) Resumable() bool { return r.Status == Failed || r.Status == Cancelled }

// BeginsRun reports whether the execution is the root of a workflow's run.
func (e *Execution) BeginsRun() bool { return e.RootID == e.ID }

// IsStep reports whether the execution came after others, in a workflow's run.
func (e *Execution) IsStep() bool { return e.Trigger == job.TriggerAfter }

// Run returns the run that an execution began, or nil.
func (s *Session) Run(rootID ID) (*Run, error) { return first[Run](s.db.Where("root_id = ?", rootID)) }

// LockRuns locks those of the runs that exist. Queue rows are locked before them.
func (s *Session) LockRuns(rootIDs ...ID) ([]*Run, error) {
	return gather(withoutZero(rootIDs), func(part []int64) ([]*Run, error) {
		return all[*Run](s.from("belfry_runs", "PRIMARY").Clauses(forUpdate).Where("root_id IN ?", part))
	})
}

// RunStatuses returns the status of each of the runs that exist.
func (s *Session) RunStatuses(rootIDs ...ID) (map[ID]Status, error) {
	runs, err := gather(withoutZero(rootIDs), func(part []int64) ([]Run, error) {
		return all[Run](s.db.Select("root_id", "status").Where("root_id IN ?", part))
	})
	statuses := make(map[ID]Status, len(runs))
	for _, run := range runs {
		statuses[run.RootID] = run.Status
	}
	return statuses, err
}

// LatestRuns returns a root's runs, newest first.
func (s *Session) LatestRuns(jobID ID, limit int) ([]*Run, error) {
	return all[*Run](s.from("belfry_runs", "runs_job").Where("job_id = ?", jobID).Order("listed_at DESC, root_id DESC").Limit(limit))
}

// RunsToLookAt returns some runs whose ready steps are to be tried again by now.
func (s *Session) RunsToLookAt(now int64, limit int) ([]ID, error) {
	return pluck[ID](s.from("belfry_runs", "runs_look").Where("look_at BETWEEN 1 AND ?", now).Order("look_at").Limit(limit), "root_id")
}

// SaveRuns writes new runs, and changes to locked ones.
func (s *Session) SaveRuns(runs []*Run) error {
	const bytesPerStep = 400
	return insert(s, runs, func(r **Run) int { return bytesPerStep * len((*r).Steps) }, clause.OnConflict{UpdateAll: true})
}

// DeleteRuns deletes the runs that at most BatchSize executions began.
func (s *Session) DeleteRuns(rootIDs []ID) error {
	if len(rootIDs) == 0 {
		return nil
	}
	return s.deleteWhere("belfry_runs", "root_id IN ?", keys(rootIDs))
}

// StepStates returns executions without their results. Only one with an error has its params, as in Recent.
func (s *Session) StepStates(ids []ID) ([]Execution, error) {
	return gather(withoutZero(ids), func(part []int64) ([]Execution, error) {
		return all[Execution](s.db.Select(briefColumns+", job_name, job_group, actor, progress_done, progress_total").Where("id IN ?", part))
	})
}

// Source is the params of another execution, or of earlier attempts, that an execution's log, errors
// and result may repeat. Whoever may not see them there may not see them here either.
type Source struct {
	Handler string `json:"handler"`
	Params  string `json:"params"`
}

// Sources is the JSON of a list of them, or empty.
type Sources string

// List reads the sources.
func (s Sources) List() (sources []Source) {
	_ = json.Unmarshal([]byte(s), &sources) // It was written by With, or is empty.
	return sources
}

// With adds the sources that are new.
func (s Sources) With(more ...Source) Sources {
	if len(more) == 0 {
		return s
	}
	sources := s.List()
	for _, source := range more {
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	encoded, _ := json.Marshal(sources) // Texts always encode.
	return Sources(encoded)
}

// AllSources lists the execution's own params, and those that it has inherited.
func (e *Execution) AllSources() []Source {
	return append(e.Inherited.List(), Source{Handler: e.Handler, Params: e.Params})
}

// SourcesOf returns executions with only what AllSources reads.
func (s *Session) SourcesOf(ids []ID) ([]Execution, error) {
	return gather(ids, func(part []int64) ([]Execution, error) {
		return all[Execution](s.db.Select("id", "handler", "params", "inherited").Where("id IN ?", part))
	})
}

// Results returns the results of those of the executions that exist.
func (s *Session) Results(ids []ID) (map[ID]string, error) {
	rows, err := gather(ids, func(part []int64) ([]Execution, error) {
		return all[Execution](s.db.Select("id", "result").Where("id IN ?", part))
	})
	results := make(map[ID]string, len(rows))
	for _, row := range rows {
		results[row.ID] = row.Result
	}
	return results, err
}

// LockRanges returns, by their ids, what ExtendGaps needs of those of the rows that exist.
func (s *Session) LockRanges(ids []ID) (map[ID]Execution, error) {
	rows, err := gather(withoutZero(ids), func(part []int64) ([]Execution, error) {
		return all[Execution](s.from("belfry_executions", "PRIMARY").Clauses(forUpdate).
			Select("id, listed_at, due_count, last_scheduled_at").Where("id IN ?", part))
	})
	ranges := make(map[ID]Execution, len(rows))
	for _, row := range rows {
		ranges[row.ID] = row
	}
	return ranges, err
}

// WithdrawExecution deletes an execution's row alone, for a transaction that stores it anew.
func (s *Session) WithdrawExecution(id ID) error {
	return s.deleteWhere("belfry_executions", "id = ?", int64(id))
}
