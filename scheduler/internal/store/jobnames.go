package store

// JobName is a job's place among names.
type JobName struct {
	ID          ID
	FoldedName  string
	FoldedGroup string
}

// JobNames names every job that is not deleted, from one index. Asking for many pairs of group and
// name instead has no query whose cost is sure to stay linear on every database.
func (s *Session) JobNames() ([]JobName, error) {
	return all[JobName](s.from("belfry_jobs", "jobs_name").Select("id, folded_name, folded_group").Where("deleted_in = 0"))
}

// GroupMember is a job's name and switch.
type GroupMember struct {
	JobName
	Name    string
	Group   string `gorm:"column:job_group"`
	Enabled bool
}

// DynamicJobsIn lists the jobs of some groups, but for system jobs and deleted ones.
func (s *Session) DynamicJobsIn(foldedGroups []string) ([]GroupMember, error) {
	return all[GroupMember](s.db.Table("belfry_jobs").Select("id, folded_name, folded_group, name, job_group, enabled").
		Where("deleted_in = 0 AND declaration = '' AND folded_group IN ?", foldedGroups))
}
