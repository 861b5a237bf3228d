package catalog

import (
	"time"

	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/schedule"
)

// ScheduleInCode is a system job's schedule as this node's code has it. Only the stored schedule
// follows its calendar, so if the code names another calendar than that, it has no due times.
func (c *Catalog) ScheduleInCode(j *Job) *schedule.Schedule {
	own := c.Declared[j.Need].Schedule
	if typed.Fold(own.Spec().Calendar) != typed.Fold(j.Schedule.Spec().Calendar) {
		return own
	}
	return own.On(j.Schedule.WorkingDays())
}

// StillDueInCode is false for a due time of this node's code that an edit of its calendar has taken
// away since the timer was set.
func (c *Catalog) StillDueInCode(j *Job, due int64) bool {
	own := c.ScheduleInCode(j)
	return own.Spec().Calendar == "" || own.IsDueAt(time.UnixMilli(due))
}
