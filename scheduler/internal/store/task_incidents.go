package store

import (
	"cmp"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// The tasks of one kind succeed and fail side by side all day, so no success says that their trouble
// is over. Their incident notes when it was last seen, and the leader ends it after a quiet time.

// noteTaskFailures opens or prolongs the incident of each kind that has a failure among the outcomes.
func (s *Session) noteTaskFailures(outcomes []Outcome) error {
	var incidents []Incident
	for _, o := range outcomes {
		if o.Status != Failed || !o.JobID.IsTaskKind() {
			continue
		}
		if i := slices.IndexFunc(incidents, func(i Incident) bool { return i.JobID == o.JobID }); i >= 0 {
			incidents[i].SeenAt = max(incidents[i].SeenAt, o.At)
			continue
		}
		incidents = append(incidents, Incident{JobID: o.JobID, Cause: CauseFailed, ExecutionID: o.ExecutionID, OpenedAt: o.At, SeenAt: o.At, PendingNews: Opened})
	}
	slices.SortFunc(incidents, func(a, b Incident) int { return cmp.Compare(a.JobID, b.JobID) }) // Locks go in this order.
	return insert(s, incidents, small, clause.OnConflict{
		Columns:   []clause.Column{{Name: "closed_at"}, {Name: "job_id"}, {Name: "cause"}},
		DoUpdates: clause.AssignmentColumns([]string{"seen_at"}),
	})
}

func (s *Session) openTaskIncidents() *gorm.DB {
	return s.from("belfry_incidents", "PRIMARY").Where("closed_at = 0 AND job_id BETWEEN ? AND ?", FirstTaskKind, LastTaskKind)
}

// OpenTaskIncidents returns the open incidents of every kind of task.
func (s *Session) OpenTaskIncidents() ([]Incident, error) {
	return all[Incident](s.openTaskIncidents())
}

// CloseTaskIncidents ends those of the kinds' incidents that are over, which it asks with each one locked.
// A kind recovers with the last of its incidents.
func (s *Session) CloseTaskIncidents(kindIDs []ID, isOver func(Incident) bool, now int64) error {
	open, err := s.openIncidents(kindIDs, forUpdate)
	if err != nil {
		return err
	}
	left := map[ID]int{}
	for _, incident := range open {
		left[incident.JobID]++
	}
	var closed []Incident
	for _, incident := range open {
		if !isOver(incident) {
			continue
		}
		if err := s.deleteWhere("belfry_incidents", "closed_at = 0 AND job_id = ? AND cause = ?", incident.JobID, incident.Cause); err != nil {
			return err
		}
		incident.ClosedAt = max(now, incident.OpenedAt)
		left[incident.JobID]--
		if left[incident.JobID] == 0 {
			incident.PendingNews |= Recovered
		}
		closed = append(closed, incident)
	}
	return insert(s, closed, small, keepExisting)
}
