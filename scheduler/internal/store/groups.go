package store

import (
	"maps"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/authority"
)

// Authority is that of whoever the session was opened for. No query goes by it unasked, since a
// change to one job can oblige the engine to read and write those of any group.
func (s *Session) Authority() authority.Authority { return authority.Of(s.db.Statement.Context) }

// inGroups narrows a query to the rows whose job, or kind of task, is now in one of some groups. A subquery that gives
// one value cannot be turned into a join, so the query keeps its own index.
func inGroups(query *gorm.DB, jobColumn string, groups authority.Groups) *gorm.DB {
	if groups.All() {
		return query
	}
	// The second subquery is asked only for a row that has no job, which is a task.
	return query.Where("COALESCE((SELECT folded_group FROM belfry_jobs WHERE belfry_jobs.id = "+jobColumn+"), "+
		"(SELECT folded_group FROM belfry_task_kinds WHERE belfry_task_kinds.id = "+jobColumn+")) IN ?", groups.Folded())
}

// GroupsOfJobs returns the present group of each of the jobs that exist, deleted or not, and of each kind of task.
func (s *Session) GroupsOfJobs(ids ...ID) (map[ID]string, error) {
	jobIDs, kindIDs := splitKinds(ids)
	groups, err := groupsByID(jobIDs, func() *gorm.DB { return s.from("belfry_jobs", "PRIMARY").Select("id, job_group") })
	if err != nil {
		return nil, err
	}
	ofKinds, err := groupsByID(kindIDs, func() *gorm.DB { return s.from("belfry_task_kinds", "PRIMARY").Select("id, job_group") })
	maps.Copy(groups, ofKinds)
	return groups, err
}

func splitKinds(ids []ID) (jobIDs, kindIDs []ID) {
	for _, id := range ids {
		if id.IsTaskKind() {
			kindIDs = append(kindIDs, id)
		} else {
			jobIDs = append(jobIDs, id)
		}
	}
	return jobIDs, kindIDs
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
