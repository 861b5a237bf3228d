//go:build integration

package browsertest

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/schedule"
)

// calendar runs out today.
func (c *cluster) calendar() scheduler.Calendar {
	today := calendar.DateOf(c.Scheduler.Now().UTC())
	created, err := c.Scheduler.CreateCalendar(c.As("dana"), calendar.Definition{
		Name: c.name("calendar"), DaysOff: []calendar.Day{{Date: today, Name: "Stocktaking"}}, KnownUntil: today,
	})
	c.Must(err)
	return created
}

func (c *cluster) calendarInUse() scheduler.Calendar {
	used, j := c.calendar(), c.job()
	j.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "0 9 1 1 *", Calendar: used.Name, OnDayOff: schedule.MoveToNext}
	_, err := c.Scheduler.UpdateJob(c.As("dana"), j.ID, 0, j.Definition)
	c.Must(err)
	c.enabled(j)
	return used
}

// seeNextTimes waits for the list of next times to begin with some instants.
func (b *tab) seeNextTimes(instants string) {
	b.t.Helper()
	b.until("the next times are "+instants, `(instants) =>
		[...document.querySelectorAll("#next-times time")].map((time) => time.dateTime).join(" ").startsWith(instants)`, instants)
}

// In this made-up year, the Spring Festival takes the last two days of January, which are a Monday and
// a Tuesday, and the Sunday before is worked.
const madeUpChineseYear = `{"year": 2090, "papers": [], "days": [
	{"name": "元旦", "date": "2090-01-02", "isOffDay": true},
	{"name": "春节", "date": "2090-01-29", "isOffDay": false},
	{"name": "春节", "date": "2090-01-30", "isOffDay": true},
	{"name": "春节", "date": "2090-01-31", "isOffDay": true},
	{"name": "春节", "date": "2090-02-01", "isOffDay": true},
	{"name": "清明节", "date": "2090-03-31", "isOffDay": true}]}`

func TestNineOClockOnTheLastChineseWorkingDayOfEachMonth(t *testing.T) {
	b := visit(t, portaltest.Start(t, portaltest.Options{}), rbac.Admin)
	b.expectErrors("status of 422")
	b.open("/")
	b.openSetting("Calendars")
	b.click("New calendar")
	b.fill("Name", "China")
	b.choose("Holidays", "From a file of iCalendar or holiday-cn")
	b.audit("calendar-new")
	b.click("Create calendar")

	b.upload("File", madeUpChineseYear)
	b.click("Show the events")
	b.seeValue("春节 2090-01-29", "working")
	b.seeValue("Known until", "2090-12-31")
	b.choose("清明节 2090-03-31", "Ignored")
	b.audit("calendar-holidays")
	b.click("Add to the calendar")
	b.see("2090-01-30 – 2090-02-01")
	b.seeNo("清明节")

	b.open("/jobs/new?handler=demo.noop")
	b.fill("Name", "Close the month")
	b.choose("Repeat", "Daily")
	b.fill("At time", "09:00")
	b.fill("Time zone", "Asia/Shanghai")
	b.click("Calendar, start and end None set")
	b.choose("Calendar", "China")
	b.choose("Working day of the month", "The last working day")
	b.fill("Start", "2090-01-01T00:00")
	b.see("At 09:00 on the last working day of every month, from 1 January 2090")
	b.seeNextTimes("2090-01-29T01:00:00Z 2090-02-28T01:00:00Z 2090-03-31T01:00:00Z")
	b.audit("job-form-calendar")
	b.click("Calendar, start and end")
	b.see("Working day of the month: The last working day")
	b.click("Create job")
	b.see("is created")
	b.click("Enable")
	b.see("Next times")
	b.seeNextTimes("2090-01-29T01:00:00Z 2090-02-28T01:00:00Z")
	b.audit("job-calendar")

	b.click("See the calendar")
	b.see("Used by 1 job")
	b.open("/calendars/1?year=2090")
	b.audit("calendar")
	b.click("Edit")
	b.click("2090-02-28")
	b.click("2090-01-29")
	b.fill("Name of the days that you have just marked", "Stocktaking")
	b.audit("calendar-edit")
	b.click("Save")
	b.see("Stocktaking")
	b.click("default/Close the month")
	b.seeNextTimes("2090-01-27T01:00:00Z 2090-02-27T01:00:00Z")
	b.click("Why didn't it run?")
	b.fill("When did you expect it?", "2090-02-28T01:00")
	b.see("2090-02-28 (Stocktaking) is a day off in the calendar “China”.")
}
