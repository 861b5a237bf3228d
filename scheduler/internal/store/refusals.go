package store

import (
	"slices"

	"gorm.io/gorm/clause"
)

// Refusal is a row of refusals: a node has a job's handler, and its own settings do not let it run that job.
type Refusal struct {
	JobID  ID     `gorm:"primaryKey;autoIncrement:false"`
	NodeID string `gorm:"primaryKey"`
	Cause  string
}

// Refusals holds each refusal's cause, by job and then by node.
type Refusals map[ID]map[string]string

// Add notes one more.
func (r Refusals) Add(refusal Refusal) {
	if r[refusal.JobID] == nil {
		r[refusal.JobID] = map[string]string{}
	}
	r[refusal.JobID][refusal.NodeID] = refusal.Cause
}

// CanRun reports whether a node has what a job needs, and has not refused it.
func (r Refusals) CanRun(node *Node, jobID ID, need string) bool {
	_, refused := r[jobID][node.ID]
	return node.Can(need) && !refused
}

func indexRefusals(rows []Refusal, err error) (Refusals, error) {
	indexed := Refusals{}
	for _, row := range rows {
		indexed.Add(row)
	}
	return indexed, err
}

// RefusalsOf returns the refusals of some jobs.
func (s *Session) RefusalsOf(jobIDs ...ID) (Refusals, error) {
	return indexRefusals(gather(jobIDs, func(part []int64) ([]Refusal, error) { return all[Refusal](s.db.Where("job_id IN ?", part)) }))
}

// RefusalsBy returns the refusals of some nodes, without their causes.
func (s *Session) RefusalsBy(nodeIDs []string) (Refusals, error) {
	return indexRefusals(all[Refusal](s.db.Select("job_id", "node_id").Where("node_id IN ?", nodeIDs)))
}

// SaveRefusals stores a node's new refusals, and deletes those of the jobs that it now accepts.
func (s *Session) SaveRefusals(nodeID string, refused []Refusal, accepted []ID) error {
	for part := range slices.Chunk(keys(accepted), BatchSize) {
		if err := s.deleteWhere("belfry_refusals", "job_id IN ? AND node_id = ?", part, nodeID); err != nil {
			return err
		}
	}
	return insert(s, refused, func(r *Refusal) int { return len(r.Cause) }, clause.OnConflict{UpdateAll: true})
}

// forgetRefusals deletes those of the nodes that have been gone for an hour.
func (s *Session) forgetRefusals() error {
	present := s.db.Model(&Node{}).Select("id").Where("lease_until > "+s.sqlNow()+" - ?", hour)
	return failure(s.db.Where("node_id NOT IN (?)", present).Delete(&Refusal{}))
}
