package store

import "slices"

// Link is the part of a job's row that ties it into a workflow.
type Link struct {
	ID        ID
	Name      string
	Group     string `gorm:"column:job_group"`
	Schedule  string
	Version   int
	RootID    ID
	Enabled   bool
	DeletedIn int64
}

// Link gives the job's link.
func (j *Job) Link() Link {
	return Link{
		ID: j.ID, Name: j.Name, Group: j.Group, Schedule: j.Schedule, Version: j.Version, RootID: j.RootID, Enabled: j.Enabled, DeletedIn: j.DeletedIn,
	}
}

const linkColumns = "id, name, job_group, schedule, version, root_id, enabled, deleted_in"

// Links returns those of the jobs that exist, deleted or not.
func (s *Session) Links(ids ...ID) ([]Link, error) {
	return gather(ids, func(part []int64) ([]Link, error) {
		return all[Link](s.from("belfry_jobs", "PRIMARY").Select(linkColumns).Where("id IN ?", part))
	})
}

// LinksOfWorkflows returns the roots, and all the jobs that descend from them.
func (s *Session) LinksOfWorkflows(rootIDs ...ID) ([]Link, error) {
	return gather(withoutZero(rootIDs), func(part []int64) ([]Link, error) {
		return all[Link](s.from("belfry_jobs", "jobs_root").Select(linkColumns).Where("root_id IN ?", part))
	})
}

func withoutZero(ids []ID) []ID {
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return id == 0 })
}

// SaveRoots stores which workflow each job belongs to. The caller holds the revision.
func (s *Session) SaveRoots(links []Link) error {
	return updateEach(s, "belfry_jobs", links, small,
		idColumn[Link]{"id", func(l *Link) ID { return l.ID }},
		column[Link]{"root_id", func(l *Link) any { return int64(l.RootID) }},
	)
}

// ReviseRoots makes every node read again the roots whose workflows have changed. It also ends their
// latest SKIPPED or MISSED ranges, which belong to the graphs that they began with.
func (s *Session) ReviseRoots(rootIDs []ID, revision int64) error {
	for part := range slices.Chunk(keys(rootIDs), BatchSize) {
		if err := s.exec("UPDATE "+s.through("belfry_marks", "PRIMARY")+" SET revision = ?, gap_id = 0 WHERE job_id IN "+list(part), revision); err != nil {
			return err
		}
		if err := s.exec("UPDATE "+s.through("belfry_jobs", "PRIMARY")+" SET revision = ? WHERE id IN "+list(part), revision); err != nil {
			return err
		}
	}
	return nil
}
