package store

import (
	"crypto/sha256"
	"encoding/hex"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// Job is a row of jobs.
type Job struct {
	ID ID `gorm:"primaryKey;autoIncrement:false"`
	Definition
	FoldedName     string
	FoldedGroup    string
	Secrets        string // Sealed JSON, or empty.
	SecretNames    string // Separated by commas.
	AnchorAt       int64  // What a rate counts from.
	Declaration    string // A digest of the code that declares a system job; empty for a dynamic one.
	Enabled        bool
	DisabledBy     string
	DisabledReason string
	DisabledUntil  int64
	Version        int   // The number of the change that last touched the definition.
	LastChange     int   // The number of the latest change of any kind.
	Revision       int64 // Orders the changes of all jobs, so that a node can ask what it has not seen.
	RootID         ID    // The root of the workflow that it is in, which may be the job itself, or 0 if it is in none.
	DeletedIn      int64 // The revision that deleted the job, which frees its name.
	CreatedAt      int64 `gorm:"autoCreateTime:false"`
	UpdatedAt      int64 `gorm:"autoUpdateTime:false"`
}

// Definition is the part of a job that its versions keep.
type Definition struct {
	Name        string `json:"name"`
	Group       string `json:"group" gorm:"column:job_group"`
	Description string `json:"description"`
	Handler     string `json:"handler"`
	Params      string `json:"params"`   // JSON, without secrets.
	Schedule    string `json:"schedule"` // JSON.
	Overlap     string `json:"overlap"`
	Misfire     string `json:"misfire"`
	Policy      Policy `json:"policy"`
}

// System reports whether the job is declared in code.
func (j *Job) System() bool { return j.Declaration != "" }

// Need is the ability that a node must have to run the job.
func (j *Job) Need() string {
	if j.System() {
		return SystemNeed(j.Group, j.Name)
	}
	return j.Handler
}

// SystemNeed is the ability of a node that declares the system job. No handler key has a space.
func SystemNeed(group, name string) string {
	return "job " + Digest(typed.Fold(group)+"\x00"+typed.Fold(name))
}

// Digest is a short fingerprint of a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// Policy is the JSON of Rules. It is copied to each execution as it is, and read when one starts.
type Policy string

// Rules govern the attempts of an execution. Durations are milliseconds.
type Rules struct {
	MaxRetries       int    `json:"max_retries,omitempty"`
	RetryInterval    int64  `json:"retry_interval,omitempty"`
	Exponential      bool   `json:"exponential,omitempty"`
	Timeout          int64  `json:"timeout,omitempty"`
	ExpectedDuration int64  `json:"expected_duration,omitempty"`
	Deadline         int64  `json:"deadline,omitempty"`
	Jitter           int64  `json:"jitter,omitempty"`
	MaxWaiting       int    `json:"max_waiting,omitempty"` // Only under the overlap policy queue.
	NoTakeover       bool   `json:"no_takeover,omitempty"`
	Owner            string `json:"owner,omitempty"`
	LateLimit        int64  `json:"late_limit,omitempty"` // How late a missed due time may still be run. 0 is no limit.
	Zone             string `json:"zone,omitempty"`       // In which the handler sees its due time. Empty for UTC.
	Templates        bool   `json:"templates,omitempty"`  // The params may hold placeholders.
	Pool             string `json:"pool,omitempty"`

	Labels label.Set         `json:"labels,omitempty"`
	FanOut definition.FanOut `json:"fan_out,omitzero"` // A part's own rules have none.

	InCode *CodeRules `json:"in_code,omitempty"` // Set once a person has changed a system job's retry settings.
}

// CodeRules are what a system job's code says about retries. No execution goes by them.
type CodeRules struct {
	MaxRetries    int   `json:"max_retries,omitempty"`
	RetryInterval int64 `json:"retry_interval,omitempty"`
	Exponential   bool  `json:"exponential,omitempty"`
	AllowOverlap  bool  `json:"allow_overlap,omitempty"`
}

// JobVersion is a row of job_versions: a job as one change left it.
type JobVersion struct {
	JobID      ID  `gorm:"primaryKey;autoIncrement:false"`
	Number     int `gorm:"primaryKey;autoIncrement:false"`
	Action     string
	Actor      string
	Note       string
	Definition Definition `gorm:"serializer:json"`
	Enabled    bool
	AnchorAt   int64
	ChangedAt  int64
	Secrets    string // The job's, sealed as it had them.
	// KeepsSecrets is false if the first release stored the version and its secrets have changed since, so that they are not known.
	KeepsSecrets bool
}

// NextRevision opens a change to jobs. Its lock makes such changes commit in revision order.
func (s *Session) NextRevision() (int64, error) {
	s.changesJobs = true
	if err := failure(s.db.Table("belfry_job_revision").Where("id = 1").Update("revision", gorm.Expr("revision + 1"))); err != nil {
		return 0, err
	}
	return s.Revision()
}

// Revision is that of the latest change to any job.
func (s *Session) Revision() (int64, error) {
	revisions, err := pluck[int64](s.db.Table("belfry_job_revision"), "revision")
	if err != nil {
		return 0, err
	}
	return revisions[0], nil
}

// Jobs returns those of the jobs that exist, deleted or not.
func (s *Session) Jobs(ids ...ID) ([]Job, error) {
	return gather(ids, func(part []int64) ([]Job, error) { return all[Job](s.db.Where("id IN ?", part)) })
}

// JobsNamed returns the jobs, in any group, that have one of at most BatchSize folded names.
func (s *Session) JobsNamed(folded ...string) ([]Job, error) {
	return all[Job](s.db.Where("deleted_in = 0 AND folded_name IN ?", folded))
}

// JobsChangedSince returns the next jobs in the order of (revision, id).
func (s *Session) JobsChangedSince(revision int64, id ID, limit int) ([]Job, error) {
	return all[Job](s.changedSince(revision, id, limit))
}

func (s *Session) changedSince(revision int64, id ID, limit int) *gorm.DB {
	return keyset(s.from("belfry_jobs", "jobs_revision"), []string{"revision", "id"}, []any{revision, id}, false).Limit(limit)
}

// JobsToResume returns jobs that were disabled until a time that has come.
func (s *Session) JobsToResume(now int64) ([]ID, error) {
	return pluck[ID](s.db.Model(&Job{}).Where("disabled_until BETWEEN 1 AND ?", now).Limit(BatchSize), "id")
}

// SaveJobs writes new and changed jobs whole, with their marks and versions. The caller holds the
// revision and the marks, and has seen that the names are free.
func (s *Session) SaveJobs(jobs []Job, marks []Mark, versions []JobVersion) error {
	replace := clause.OnConflict{UpdateAll: true}
	if err := insert(s, jobs, func(j *Job) int { return len(j.Params) + len(j.Secrets) + len(j.Description) + len(j.Policy) }, replace); err != nil {
		return err
	}
	if err := s.numberNewJobs(marks); err != nil {
		return err
	}
	if err := insert(s, marks, small, replace); err != nil {
		return err
	}
	return insert(s, versions, func(v *JobVersion) int {
		return len(v.Definition.Params) + len(v.Secrets) + len(v.Definition.Description) + len(v.Definition.Policy)
	})
}

// JobVersions returns a job's versions up to a number, newest first.
func (s *Session) JobVersions(id ID, through, limit int) ([]JobVersion, error) {
	return all[JobVersion](s.db.Where("job_id = ? AND number <= ?", id, through).Order("number DESC").Limit(limit))
}

// JobVersionAt returns the version in force at a time, of those made by one of the actions if any are given.
func (s *Session) JobVersionAt(id ID, at int64, actions ...string) (*JobVersion, error) {
	query := s.db.Where("job_id = ? AND changed_at <= ?", id, at).Order("number DESC")
	if len(actions) > 0 {
		query = query.Where("action IN ?", actions)
	}
	return first[JobVersion](query)
}
