package handlers_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestTheGridChangesOnlyWhatWasTouchedInItsYear(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	// 4 May 2030 is a Saturday.
	stored, err := p.Scheduler.CreateCalendar(p.As("dana"), calendar.Definition{Name: "work", DaysOff: []calendar.Day{
		{Date: "2029-05-01"}, {Date: "2030-05-01"}, {Date: "2030-05-03", Name: "May"}, {Date: "2030-05-04", Name: "May"}, {Date: "2030-05-05", Name: "May"},
	}})
	p.Must(err)
	admin, address := signedIn(t, p, rbac.Admin), fmt.Sprintf("/calendars/%s/edit?year=2030", stored.ID)
	form := url.Values{"name": {"work"}, "version": {"1"}, "exception": {"2030-05-03", "2030-05-05", "2030-05-11"}, "day.2030-05-03": {"Labour"}, "new_days": {"New"}}
	admin.post(address, form).is(http.StatusUnprocessableEntity).says("Has no working day")
	form["working_week"] = calendar.Week[:6]
	admin.post(address, form).is(http.StatusSeeOther)

	stored, err = p.Scheduler.Calendar(t.Context(), stored.ID)
	p.Must(err)
	const want = "[{2029-05-01 } {2030-05-03 Labour} {2030-05-04 Labour} {2030-05-11 New}] [{2030-05-05 New}]"
	if got := fmt.Sprint(stored.DaysOff, stored.ExtraWorkingDays); got != want {
		t.Errorf("got %s", got)
	}
	admin.get(fmt.Sprintf("/calendars/%s?year=99999", stored.ID)).is(http.StatusUnprocessableEntity)
}

func TestAnEditThatWouldLoseARunIsAskedAbout(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	today := time.Now().UTC()
	stored, err := p.Scheduler.CreateCalendar(p.As("dana"), calendar.Definition{Name: "work", WorkingWeek: calendar.Week, KnownUntil: calendar.DateOf(today.AddDate(0, 0, 9))})
	p.Must(err)
	due, j := today.AddDate(0, 0, 2), p.AddJob("pay", "demo.noop", nil)
	j.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: fmt.Sprintf("0 0 %d %d *", due.Day(), due.Month()), Calendar: "work", OnDayOff: schedule.MoveToPrevious}
	_, err = p.Scheduler.UpdateJob(p.As("dana"), j.ID, 0, j.Definition)
	p.Must(err)
	_, err = p.Scheduler.EnableJob(p.As("dana"), j.ID)
	p.Must(err)
	admin := signedIn(t, p, rbac.Admin)
	admin.get("/").says("The calendar “work” runs out on " + string(stored.KnownUntil)).omits("Nothing is wrong")

	// With today's weekday as the only working day, the run moves back to the midnight that has passed.
	form := url.Values{"name": {"work"}, "version": {"1"}, "working_week": {today.Weekday().String()}}
	address := fmt.Sprintf("/calendars/%s/edit", stored.ID)
	admin.post(address, form).is(http.StatusConflict).says("default/pay", "Save it all the same")
	risk, err := p.Scheduler.RiskOfEdit(t.Context(), stored, calendar.Definition{Name: "work", WorkingWeek: form["working_week"]})
	p.Must(err)
	form.Set("accept_risk", risk.String())
	admin.post(address, form).is(http.StatusSeeOther)
}
