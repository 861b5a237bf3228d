package store

import (
	"encoding/json"
	"strings"

	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Calendar is a row of calendars.
type Calendar struct {
	ID               ID
	Name             string
	FoldedName       string
	WorkingWeek      []string       `gorm:"serializer:json"`
	DaysOff          []calendar.Day `gorm:"serializer:json"`
	ExtraWorkingDays []calendar.Day `gorm:"serializer:json"`
	KnownUntil       calendar.Date
	Version          int
	UpdatedBy        string
	CreatedAt        int64 `gorm:"autoCreateTime:false"`
	UpdatedAt        int64 `gorm:"autoUpdateTime:false"`
}

// Calendars returns every calendar, by name.
func (s *Session) Calendars() ([]Calendar, error) { return all[Calendar](s.db.Order("folded_name")) }

// CalendarOutlines is Calendars without their lists of days.
func (s *Session) CalendarOutlines() ([]Calendar, error) {
	return all[Calendar](s.db.Omit("days_off", "extra_working_days").Order("folded_name"))
}

// Calendar returns a calendar, or nil.
func (s *Session) Calendar(id ID) (*Calendar, error) {
	return first[Calendar](s.db.Where("id = ?", id))
}

// CalendarNamed returns the calendar that has a name in any letter case, or nil.
func (s *Session) CalendarNamed(name string) (*Calendar, error) {
	return first[Calendar](s.db.Where("folded_name = ?", typed.Fold(name)))
}

// SaveCalendar writes a calendar whole, and gives a new one its id. The caller holds the revision.
func (s *Session) SaveCalendar(row *Calendar) error { return failure(s.db.Save(row)) }

// DeleteCalendar deletes a calendar.
func (s *Session) DeleteCalendar(id ID) error {
	return failure(s.db.Where("id = ?", id).Delete(&Calendar{}))
}

// JobsOnCalendars returns the jobs that name any calendar, by group and name, with only what lists show.
func (s *Session) JobsOnCalendars() ([]Job, error) {
	return all[Job](s.db.Select("id, name, job_group, schedule, declaration, enabled").
		Where("deleted_in = 0 AND INSTR(schedule, ?) > 0", calendarKey).Order("folded_group, folded_name"))
}

// JobsOnCalendar is JobsOnCalendars for one calendar.
func (s *Session) JobsOnCalendar(name string) ([]Job, error) {
	rows, err := s.JobsOnCalendars()
	var users []Job
	folded := typed.Fold(name)
	for _, row := range rows {
		if typed.Fold(CalendarOf(row.Schedule)) == folded {
			users = append(users, row)
		}
	}
	return users, err
}

// A stored schedule that names a calendar ends with that calendar's working days. So it says all of
// its due times by itself: a node that has a job's revision has its calendar too, and each of a job's
// versions keeps the calendar of its time. Neither key can occur inside a JSON string.
const (
	calendarKey    = `,"calendar":`
	workingDaysKey = `,"working_days":"`
)

// WithWorkingDays gives a stored schedule other working days, or none for nil.
func WithWorkingDays(text string, days *schedule.WorkingDays) string {
	text, _ = CutWorkingDays(text)
	if days == nil {
		return text
	}
	return strings.TrimSuffix(text, "}") + workingDaysKey + days.String() + `"}`
}

// CutWorkingDays parts a stored schedule into what its author said and its working days, if it has any.
func CutWorkingDays(text string) (spec, days string) {
	spec, days, found := strings.Cut(text, workingDaysKey)
	if !found {
		return text, ""
	}
	days, rest, _ := strings.Cut(days, `"`)
	return spec + rest, days
}

// SameSchedule reports whether two stored schedules are alike, whatever their calendars held.
func SameSchedule(one, other string) bool {
	return WithWorkingDays(one, nil) == WithWorkingDays(other, nil)
}

// SameWorkingDays reports whether two stored schedules have the same working days, or both have none.
func SameWorkingDays(one, other string) bool {
	_, days := CutWorkingDays(one)
	_, otherDays := CutWorkingDays(other)
	return days == otherDays
}

// CalendarOf is the name of the calendar that a stored schedule names, or empty.
func CalendarOf(text string) (name string) {
	if _, rest, found := strings.Cut(text, calendarKey); found {
		_ = json.NewDecoder(strings.NewReader(rest)).Decode(&name) // What is not text names no calendar of this version.
	}
	return name
}

// LacksCalendar reports whether a stored schedule names a calendar that does not exist.
func LacksCalendar(text string) bool {
	return strings.Contains(text, calendarKey) && !strings.Contains(text, workingDaysKey)
}

func readScheduleOnCalendar(text string) (*schedule.Schedule, error) {
	spec, encoded := CutWorkingDays(text)
	parsed, err := readWholeSchedule([]byte(spec))
	if err != nil || encoded == "" {
		return parsed, err
	}
	days, err := schedule.ReadWorkingDays(encoded)
	return parsed.On(days), err
}
