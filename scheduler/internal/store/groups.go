package store

import (
	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
)

// Authority is that of whoever the session was opened for. No query goes by it unasked, since a
// change to one job can oblige the engine to read and write those of any group.
func (s *Session) Authority() authority.Authority { return authority.Of(s.db.Statement.Context) }

// inGroups narrows a query to the rows whose job is now in one of some groups. A subquery that gives
// one value cannot be turned into a join, so the query keeps its own index.
func inGroups(query *gorm.DB, jobColumn string, groups authority.Groups) *gorm.DB {
	if groups.All() {
		return query
	}
	return query.Where("(SELECT folded_group FROM belfry_jobs WHERE belfry_jobs.id = "+jobColumn+") IN ?", groups.Folded())
}

// GroupsOfJobs returns the present group of each of the jobs that exist, deleted or not.
func (s *Session) GroupsOfJobs(ids ...ID) (map[ID]string, error) {
	return groupsByID(ids, func() *gorm.DB { return s.from("belfry_jobs", "PRIMARY").Select("id, job_group") })
}

// GroupsOfExecutions returns the present group of the job of each of the executions that exist.
func (s *Session) GroupsOfExecutions(ids ...ID) (map[ID]string, error) {
	const group = "COALESCE((SELECT j.job_group FROM belfry_jobs j WHERE j.id = job_id), job_group) AS job_group"
	return groupsByID(ids, func() *gorm.DB { return s.from("belfry_executions", "PRIMARY").Select("id, " + group) })
}

func groupsByID(ids []ID, query func() *gorm.DB) (map[ID]string, error) {
	type member struct {
		ID       ID
		JobGroup string
	}
	rows, err := gather(withoutZero(ids), func(part []int64) ([]member, error) { return all[member](query().Where("id IN ?", part)) })
	groups := make(map[ID]string, len(rows))
	for _, row := range rows {
		groups[row.ID] = row.JobGroup
	}
	return groups, err
}

// GrantedGroups returns the groups that any user's grant names.
func (s *Session) GrantedGroups() (authority.Groups, error) {
	names, err := pluck[string](s.db.Table("belfry_group_grants").Distinct("job_group"), "job_group")
	return authority.GroupsNamed(names...), err
}
