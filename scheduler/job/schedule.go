package job

import (
	"time"

	"github.com/belfry/belfry/scheduler/schedule"
)

// Schedule says when a system job is due.
type Schedule struct{ spec schedule.Spec }

// Dialect is a way of reading a cron expression.
type Dialect = schedule.Dialect

// The dialects.
const (
	Unix   = schedule.Unix   // Five fields, or a word such as @daily. Sunday is 0 or 7.
	Spring = schedule.Spring // Six fields, seconds first. Sunday is 0 or 7.
	Quartz = schedule.Quartz // Six or seven fields, seconds first. Sunday is 1.
)

// Cron is due whenever the expression matches the clock in an IANA zone, such as "Asia/Shanghai";
// "" is UTC. The expression decides its dialect. One that Spring and Quartz would read differently
// is refused until [Schedule.Dialect] says which is meant.
func Cron(expression, zone string) Schedule {
	return Schedule{schedule.Spec{Kind: schedule.Cron, Cron: expression, Zone: zone}}
}

// FixedRate is due at even intervals of a second or more, however long each execution takes.
func FixedRate(every time.Duration) Schedule {
	return Schedule{schedule.Spec{Kind: schedule.Rate, Every: every}}
}

// FixedDelay is due a second or more after the last execution finished, on whichever node.
func FixedDelay(delay time.Duration) Schedule {
	return Schedule{schedule.Spec{Kind: schedule.Delay, Every: delay}}
}

// Once is due at one instant. If no node is up then, it runs when one is, unless the job has
// [SkipMissed].
func Once(at time.Time) Schedule {
	return Schedule{schedule.Spec{Kind: schedule.Once, At: at}}
}

// Manual is never due: the job runs only when someone asks.
func Manual() Schedule { return Schedule{schedule.Spec{Kind: schedule.Manual}} }

// Dialect returns a [Cron] schedule that is read in the given dialect.
func (s Schedule) Dialect(dialect Dialect) Schedule {
	s.spec.Dialect = dialect
	return s
}

// InitialDelay returns a [FixedRate] or [FixedDelay] schedule that is first due this long after the
// job is enabled, rather than after one interval. Zero is at once.
func (s Schedule) InitialDelay(delay time.Duration) Schedule {
	s.spec.InitialDelay = schedule.GivenDelay(delay)
	return s
}

// OnDayOff says what becomes of a due time on a day off.
type OnDayOff = schedule.OnDayOff

// What can become of it. A moved time keeps its time of day, and times that meet become one.
const (
	SkipDayOff     = schedule.SkipDayOff     // It is dropped.
	MoveToNext     = schedule.MoveToNext     // It moves to the next working day.
	MoveToPrevious = schedule.MoveToPrevious // It moves to the working day before.
)

// Calendar returns a [Cron] schedule that is due only on the working days of a calendar, which
// admins keep in the portal. While no calendar has that name the job has no due times, and the
// overview and alerts say so.
func (s Schedule) Calendar(name string, onDayOff OnDayOff) Schedule {
	s.spec.Calendar, s.spec.OnDayOff = name, onDayOff
	return s
}

// WorkingDay returns a schedule that is due only on the nth working day of each month, by its
// [Schedule.Calendar]. The first is 1, and the last is -1.
func (s Schedule) WorkingDay(n int) Schedule {
	s.spec.WorkingDay = n
	return s
}

// StartAt returns a [Cron], [FixedRate] or [FixedDelay] schedule that has no due time before start.
// A rate is due at start, and at every interval from it.
func (s Schedule) StartAt(start time.Time) Schedule {
	s.spec.StartAt = start
	return s
}

// EndAt returns a [Cron], [FixedRate] or [FixedDelay] schedule that has no due time after end.
func (s Schedule) EndAt(end time.Time) Schedule {
	s.spec.EndAt = end
	return s
}
