package store

import (
	"slices"

	"gorm.io/gorm"
)

// erasable narrows a query to the executions that clearing or pruning may delete. A run that is
// under way keeps all of its steps. One that can be resumed keeps those that succeeded, whose results
// the rest will need, unless the query is for a period and so takes the run whole.
func (q ExecutionQuery) erasable(query *gorm.DB) *gorm.DB {
	const ofItsRun = "SELECT 1 FROM belfry_runs r WHERE r.root_id = belfry_executions.root_id"
	query = query.Where("status NOT IN ?", unfinished)
	if len(q.filters()) == 0 {
		return query.Where("(root_id = 0 OR NOT EXISTS ("+ofItsRun+" AND r.status = ?))", Running)
	}
	return query.Where("(root_id = 0 OR NOT EXISTS ("+ofItsRun+" AND (r.status = ? OR r.status IN ? AND belfry_executions.status = ?)))",
		Running, []Status{Failed, Cancelled}, Success)
}

// OutsideRunsUnderWay leaves out those of at most BatchSize executions whose runs are under way, and
// keeps the other runs from being resumed meanwhile.
func (s *Session) OutsideRunsUnderWay(ids []ID) ([]ID, error) {
	steps, err := all[Execution](s.db.Select("id", "root_id").Where("id IN ? AND root_id <> 0", keys(ids)))
	if err != nil || len(steps) == 0 {
		return ids, err
	}
	runs, err := all[Run](s.from("belfry_runs", "PRIMARY").Clauses(forUpdate).Select("root_id", "status").
		Where("root_id IN ?", keys(IDsOf(steps, func(x Execution) ID { return x.RootID }))))
	underWay, kept := map[ID]bool{}, map[ID]bool{}
	for _, run := range runs {
		underWay[run.RootID] = run.Status == Running
	}
	for _, step := range steps {
		kept[step.ID] = underWay[step.RootID]
	}
	return slices.DeleteFunc(slices.Clone(ids), func(id ID) bool { return kept[id] }), err
}

// DueTimesOwner returns the job whose schedule gave a row its due times: its own, or for a step its run's root.
func (s *Session) DueTimesOwner(x *Execution) (ID, error) {
	if !x.IsStep() {
		return x.JobID, nil
	}
	owners, err := pluck[ID](s.db.Model(&Run{}).Where("root_id = ?", x.RootID), "job_id")
	if err == nil && len(owners) == 0 { // The root's row has gone first, and the job is most likely in that workflow still.
		owners, err = pluck[ID](s.db.Model(&Job{}).Where("id = ? AND root_id <> 0", x.JobID), "root_id")
	}
	if len(owners) == 0 {
		return x.JobID, err
	}
	return owners[0], err
}
