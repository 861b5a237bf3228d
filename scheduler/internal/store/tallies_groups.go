package store

import (
	"gorm.io/gorm"
)

// TalliesAmong is Tallies for some jobs, counted from their history. It leaves out the SKIPPED and MISSED
// ranges that span hours, and returns those that reach into the period for the caller to spread.
// Tasks are not counted, since each kind has stored tallies of its own.
func (s *Session) TalliesAmong(among *Among, from int64) (tallies []HourTally, ranges []Execution, err error) {
	const spansHours = "(due_count > 1 AND last_scheduled_at - listed_at + listed_at % 3600000 >= 3600000)"
	since := func(part []int64) *gorm.DB {
		return s.from("belfry_executions", "executions_due").Where("job_id IN ? AND listed_at >= ?", part, from)
	}
	jobIDs, kindIDs := splitKinds(among.JobIDs)
	tallies, err = gather(jobIDs, func(part []int64) ([]HourTally, error) {
		return all[HourTally](since(part).Select("listed_at - listed_at % 3600000 AS hour_at, status, SUM(due_count) AS total").
			Where("status NOT IN ? AND NOT "+spansHours, unfinished).Group("hour_at, status"))
	})
	if err != nil {
		return nil, nil, err
	}
	ofTasks, err := gather(kindIDs, func(part []int64) ([]HourTally, error) {
		return all[HourTally](s.talliesFrom(from).Where("kind_id IN ?", part))
	})
	if err != nil {
		return nil, nil, err
	}
	var classes []int
	for reach := 1; reach <= longestClass; reach++ {
		classes = append(classes, reach)
	}
	inside, err := all[Execution](inGroups(s.from("belfry_executions", "executions_reach").
		Where("reach IN ? AND listed_at >= ? AND "+spansHours, classes, from), "job_id", among.Groups))
	if err != nil {
		return nil, nil, err
	}
	earlier, err := s.rangesInto(ExecutionQuery{From: from, Among: among}, 2*len(among.JobIDs))
	return append(tallies, ofTasks...), append(inside, earlier...), err
}
