package store

import (
	"cmp"
	"database/sql"
	"slices"
	"time"

	"gorm.io/gorm/clause"
)

// Cause is what went wrong with a job.
type Cause string

// The causes.
const (
	CauseFailed         Cause = "failed"
	CauseMissed         Cause = "missed"
	CauseHandlerMissing Cause = "handler_missing"
	CauseSlow           Cause = "slow"     // An execution has outlasted the job's expected duration.
	CauseBlocked        Cause = "blocked"  // A due time was skipped behind an execution older than longBlock.
	CauseDeadline       Cause = "deadline" // The job had not succeeded by its deadline after a due time.
)

const longBlock = 5 * time.Minute

// News is what there is to tell of an incident, as bits.
type News int

// The news.
const (
	Opened News = 1 << iota
	Recovered
)

// Incident is a row of incidents: trouble with a job, from its first sign to the next success.
type Incident struct {
	ClosedAt    int64 `gorm:"primaryKey;autoIncrement:false"`
	JobID       ID    `gorm:"primaryKey;autoIncrement:false"`
	Cause       Cause `gorm:"primaryKey"`
	ExecutionID ID    // The execution that opened it, if one did.
	OpenedAt    int64
	SeenAt      int64 // When a task last failed, if the JobID is that of a kind.
	ClosedBy    ID
	PendingNews News `gorm:"column:untold"` // It is cleared in the transaction that queues its alerts.
}

func (s *Session) trackIncidents(outcomes []Outcome) error {
	var opened []Incident
	var succeeded []ID
	for _, o := range outcomes {
		open := func(cause Cause, execution ID, news News) {
			opened = append(opened, Incident{JobID: o.JobID, Cause: cause, ExecutionID: execution, OpenedAt: o.At, PendingNews: news})
		}
		switch {
		case o.InBackfill, o.JobID.IsTaskKind():
		case o.Status == Success:
			succeeded = append(succeeded, o.JobID)
		case o.Status == Failed:
			open(CauseFailed, o.ExecutionID, Opened)
		case o.Status == Missed && o.Reason == HandlerMissing: // One trouble, so one alert.
			open(CauseHandlerMissing, 0, Opened)
			open(CauseMissed, o.ExecutionID, 0)
		case o.Status == Missed:
			open(CauseMissed, o.ExecutionID, Opened)
		case o.BlockerID != 0 && o.At-o.BlockedSince > longBlock.Milliseconds():
			open(CauseBlocked, o.BlockerID, Opened)
		}
	}
	troubled, err := s.withOpenIncidents(succeeded)
	if err != nil {
		return err
	}
	if err := s.closeIncidents(troubled, outcomes); err != nil {
		return err
	}
	return s.AddIncidents(opened)
}

// withOpenIncidents returns those of the jobs that have an open incident. Few jobs have, so it is
// cheaper to read the incidents in a range of jobs than to look each job up.
func (s *Session) withOpenIncidents(jobIDs []ID) ([]ID, error) {
	if len(jobIDs) == 0 {
		return nil, nil
	}
	query := "SELECT job_id FROM " + s.through("belfry_incidents", "PRIMARY") + " WHERE closed_at = 0 AND job_id BETWEEN ? AND ? LIMIT ?"
	scan := func(rows *sql.Rows, id *ID) error { return rows.Scan(id) }
	sorted := keys(jobIDs)
	most := max(len(sorted), BatchSize/10)
	inRange, err := selectPlain(s, scan, query, sorted[0], sorted[len(sorted)-1], most)
	if len(inRange) == most { // There may be more.
		open, err := s.OpenIncidents(jobIDs...)
		return IDsOf(open, func(i Incident) ID { return i.JobID }), err
	}
	return slices.DeleteFunc(inRange, func(id ID) bool {
		_, asked := slices.BinarySearch(sorted, int64(id))
		return !asked
	}), err
}

// closeIncidents ends the jobs' incidents with their successes among the outcomes.
func (s *Session) closeIncidents(jobIDs []ID, outcomes []Outcome) error {
	// The lock keeps what has been told of them from changing while they are moved.
	open, err := s.openIncidents(jobIDs, forUpdate)
	if err != nil || len(open) == 0 {
		return err
	}
	successes := map[ID]Outcome{}
	for _, o := range outcomes {
		if o.Status == Success && !o.InBackfill {
			successes[o.JobID] = o
		}
	}
	// A job recovers once, however many incidents it had: its latest carries the news.
	slices.SortFunc(open, func(a, b Incident) int {
		return cmp.Or(cmp.Compare(a.JobID, b.JobID), cmp.Compare(b.OpenedAt, a.OpenedAt))
	})
	for i := range open {
		incident, success := &open[i], successes[open[i].JobID]
		incident.ClosedAt, incident.ClosedBy = max(success.At, incident.OpenedAt), success.ExecutionID
		if i == 0 || open[i-1].JobID != incident.JobID {
			incident.PendingNews |= Recovered
		}
	}
	if err := s.DropIncidents(jobIDs...); err != nil {
		return err
	}
	if err := s.resumeDeadlineWatches(open); err != nil {
		return err
	}
	return s.AddIncidents(open)
}

// AddIncidents stores those that are not stored yet, but leaves none open for a deleted job.
//
// It writes first and looks for deleted jobs second, and so needs no lock on the jobs. A deletion that
// commits before the look is seen by it. One that commits later calls DropIncidentsIfDeleted after
// its commit, which waits for the rows written here.
func (s *Session) AddIncidents(incidents []Incident) error {
	if err := insert(s, incidents, small, keepExisting); err != nil {
		return err
	}
	return s.DropIncidentsIfDeleted(IDsOf(incidents, func(i Incident) ID { return i.JobID })...)
}

// DropIncidentsIfDeleted ends the open incidents of those of the jobs that are deleted.
func (s *Session) DropIncidentsIfDeleted(jobIDs ...ID) error {
	deleted, err := s.JobsDeletedBefore(Never, jobIDs)
	if err != nil {
		return err
	}
	return s.DropIncidents(deleted...)
}

// DropIncidents ends the jobs' open incidents with no recovery.
func (s *Session) DropIncidents(jobIDs ...ID) error {
	for part := range slices.Chunk(keys(jobIDs), BatchSize) {
		if err := s.deleteWhere("belfry_incidents", "closed_at = 0 AND job_id IN ?", part); err != nil {
			return err
		}
	}
	return nil
}

// OpenIncidents returns the jobs' incidents that no success has closed.
func (s *Session) OpenIncidents(jobIDs ...ID) ([]Incident, error) { return s.openIncidents(jobIDs) }

func (s *Session) openIncidents(jobIDs []ID, locking ...clause.Expression) ([]Incident, error) {
	return gather(jobIDs, func(part []int64) ([]Incident, error) {
		return all[Incident](s.from("belfry_incidents", "PRIMARY").Clauses(locking...).Where("closed_at = 0 AND job_id IN ?", part))
	})
}

// EnabledJobsNeeding returns the enabled jobs that have one of the needs.
func (s *Session) EnabledJobsNeeding(needs []string) ([]ID, error) {
	return pluck[ID](s.db.Model(&Job{}).Where("enabled AND id IN (?)", s.db.Model(&Mark{}).Select("job_id").Where("need IN ?", needs)), "id")
}
