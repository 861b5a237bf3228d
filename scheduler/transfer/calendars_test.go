package transfer_test

import (
	"context"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/transfer"
)

const jobOnCalendar = `version: 2
jobs:
- name: close
  group: default
  handler: test.idle
  schedule:
    kind: cron
    calendar: 中国
    cron: 0 9 * * *
    dialect: unix
    on_day_off: skip
    start_at: "2090-01-01T00:00:00.000Z"
    working_day: -1
    zone: UTC
  enabled: false
`

const itsCalendar = `calendars:
  - name: 中国
    working_week: [MON, TUE, WED, THU, FRI]
    known_until: "2090-12-31"
    days_off:
      - {date: "2090-01-31", name: 'Feast, "great"'}
    extra_working_days:
      - {date: "2090-02-04"}
`

func TestCalendarsTravelWithTheirJobs(t *testing.T) {
	s := newSite(t, job.NewHandler("test.idle", "", func(context.Context, struct{}) error { return nil }))
	file := jobOnCalendar + itsCalendar + "  - {name: unused, days_off: [2090-01-01]}\n"
	s.holds(s.text(s.plan(jobOnCalendar, transfer.Options{})), "there is no calendar named “中国”")
	s.holds(s.text(s.plan(file, transfer.Options{})), "next 2090-01-30 09:00:00", "is created from the file")

	editor := authority.With(t.Context(), authority.Authority{Reach: authority.AllGroups(), ListJobs: authority.AllGroups(), AddJobs: authority.AllGroups(), EditJobs: authority.AllGroups()})
	plan, err := transfer.NewPlan(editor, s.Scheduler, strings.NewReader(file), transfer.Options{})
	s.ok(err)
	_, err = plan.Apply(editor, transfer.Choices{})
	s.refused(err, problem.Forbidden, "may not create calendars")

	seen := s.plan(file, transfer.Options{}).Fingerprint()
	other := strings.Replace(file, "2090-01-31", "2090-01-30", 1)
	_, err = s.plan(other, transfer.Options{}).Apply(t.Context(), transfer.Choices{Seen: seen})
	s.refused(err, problem.Conflict, "look at the plan again")

	s.apply(file, transfer.Options{})
	s.equal(s.export(true), jobOnCalendar+itsCalendar)
	s.holds(s.text(s.plan(other, transfer.Options{})), "differs from the stored one", "1 unchanged")
	s.apply(strings.Replace(other, "name: close", "name: second", 1), transfer.Options{})
	s.holds(s.export(true), itsCalendar)
}

func TestAFaultyCalendarRefusesItsFile(t *testing.T) {
	s := newSite(t)
	for calendars, says := range map[string]string{
		"calendars: cn": "line 16: calendars must be a list",
		"calendars:\n- {name: cn, working_week: []}":          "line 17: the calendar “cn”: working_week: has no working day",
		"calendars:\n- {name: cn, holidays: [2090-01-01]}":    "holidays: is not a field of a calendar",
		"calendars:\n- {name: cn, days_off: [{date: never}]}": "“never” is not a date",
		"calendars:\n- name: cn\n- name: CN":                  "line 18: the calendar “CN”: name: is given twice",
	} {
		_, err := s.try(jobOnCalendar+calendars, transfer.Options{})
		s.refused(err, problem.Invalid, says)
	}
}
