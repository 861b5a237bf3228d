package scheduler_test

import (
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/schedule"
)

func daysOff(name string, dates ...calendar.Date) calendar.Definition {
	d := calendar.Definition{Name: name}
	for _, date := range dates {
		d.DaysOff = append(d.DaysOff, calendar.Day{Date: date, Name: "Holiday"})
	}
	return d
}

func onCalendar(expression, name string, onDayOff schedule.OnDayOff) schedule.Spec {
	return schedule.Spec{Kind: schedule.Cron, Cron: expression, Calendar: name, OnDayOff: onDayOff}
}

func (n node) createCalendar(d calendar.Definition) scheduler.Calendar {
	n.Helper()
	created, err := n.CreateCalendar(n.ctx, d)
	n.ok(err)
	return created
}

func (n node) updateCalendar(id scheduler.ID, d calendar.Definition) {
	n.Helper()
	_, err := n.UpdateCalendar(n.ctx, id, 0, d)
	n.ok(err)
}

func (n node) whyNot(id scheduler.ID, at string) scheduler.Explanation {
	n.Helper()
	found, err := n.Explain(n.ctx, id, utc(at))
	n.ok(err)
	return found
}

// outcomesByDay words a job's history, such as "SUCCESS 03-01, MISSED 03-02..03-04".
func (n node) outcomesByDay(id scheduler.ID) string {
	n.Helper()
	var rows []string
	for _, e := range n.history(id) {
		row := string(e.Status) + " " + e.ScheduledAt.UTC().Format("01-02")
		if e.Count > 1 {
			row += ".." + e.LastScheduledAt.UTC().Format("01-02")
		}
		rows = append(rows, row)
	}
	return strings.Join(rows, ", ")
}

func (n node) awaitOutcomesByDay(id scheduler.ID, want string) {
	n.Helper()
	n.eventually("the history is "+want, func() bool { return n.outcomesByDay(id) == want })
}

// In these tests, 1 March 2027 is a Monday.

func TestEditingACalendarChangesOnlyTheFuture(t *testing.T) {
	w := newWarp(t, "2027-03-01 08:00:00")
	n := w.start(noop)
	work := n.createCalendar(daysOff("Work", "2027-03-02"))
	j := n.enabled(define("close", "noop", onCalendar("0 9 * * *", "WORK", "")))
	same(w.cluster, "the calendar's name", j.Schedule.Calendar, "Work")
	w.past(utc("2027-03-01 09:00:00"))
	n.awaitOutcomesByDay(j.ID, "SUCCESS 03-01")
	w.past(utc("2027-03-02 09:00:00"))
	same(w.cluster, "the name of the day off", n.whyNot(j.ID, "2027-03-02 09:00:00").Reason, "Holiday")

	// A scheduler that has not joined makes the edit, and the clock moves on before the node can have heard.
	w.idle(scheduler.Config{Clock: w}).updateCalendar(work.ID, daysOff("Work", "2027-03-01", "2027-03-03"))
	w.past(utc("2027-03-03 09:00:00"))
	w.past(utc("2027-03-04 09:00:00"))
	n.awaitOutcomesByDay(j.ID, "SUCCESS 03-01, SUCCESS 03-04")

	n.updateCalendar(work.ID, daysOff("Work"))
	for at, want := range map[string]scheduler.Verdict{
		"2027-03-01 09:00:00": scheduler.Ran, "2027-03-02 09:00:00": scheduler.DayOff, "2027-03-03 09:05:00": scheduler.DayOff,
		"2027-03-04 09:05:00": scheduler.NotDue, "2027-03-05 09:00:00": scheduler.Pending, "2027-03-06 09:00:00": scheduler.DayOff,
	} {
		same(w.cluster, at, n.whyNot(j.ID, at).Verdict, want)
	}
	same(w.cluster, "the version that an edit of the job must carry", n.job(j.ID).Version, j.Version)
}

func TestDueTimesBeforeAnEditKeepTheOldCalendar(t *testing.T) {
	w := newWarp(t, "2027-03-01 08:00:00")
	n := w.idle(scheduler.Config{Clock: w}, noop)
	rewritten, kept := n.createCalendar(daysOff("rewritten", "2027-03-02")), n.createCalendar(daysOff("kept"))
	closed := n.enabled(define("closed", "noop", onCalendar("0 9 * * *", "rewritten", "")))
	caughtUp := n.enabled(define("caught up", "noop", onCalendar("0 9 * * *", "kept", ""), func(d *scheduler.Definition) { d.Misfire = scheduler.FireOnce }))

	w.to(utc("2027-03-03 12:00:00"))
	n.updateCalendar(rewritten.ID, daysOff("rewritten", "2027-03-01", "2027-03-03"))
	n.updateCalendar(kept.ID, daysOff("kept", "2027-03-04"))
	same(w.cluster, "the times that were missed", n.history(closed.ID)[0].Count, 2)

	w.to(utc("2027-03-08 12:00:00"))
	n = w.start(noop)
	n.awaitOutcomesByDay(closed.ID, "MISSED 03-01..03-03, MISSED 03-04..03-08")
	n.awaitOutcomesByDay(caughtUp.ID, "MISSED 03-01..03-05, SUCCESS 03-08")
	same(w.cluster, "a day off inside a missed range", n.whyNot(closed.ID, "2027-03-02 09:00:00").Verdict, scheduler.DayOff)
	same(w.cluster, "one that came with the edit", n.whyNot(caughtUp.ID, "2027-03-04 09:00:00").Verdict, scheduler.DayOff)
	same(w.cluster, "a day before the edit", n.whyNot(caughtUp.ID, "2027-03-02 09:00:00").Verdict, scheduler.WasMissed)
}

func TestAMoveIsExplainedOnlyIfItHappened(t *testing.T) {
	w := newWarp(t, "2027-03-01 08:00:00")
	n := w.idle(scheduler.Config{Clock: w}, noop)
	work := n.createCalendar(daysOff("work", "2027-03-02"))
	j := n.enabled(define("pay", "noop", onCalendar("0 9 2 * *", "work", schedule.MoveToNext)))
	same(w.cluster, "where it moves", n.whyNot(j.ID, "2027-03-02 09:00:00").MovedTo, utc("2027-03-03 09:00:00"))

	w.to(utc("2027-03-02 12:00:00"))
	n.updateCalendar(work.ID, daysOff("work", "2027-03-02", "2027-03-03"))
	same(w.cluster, "the next due time", n.job(j.ID).NextDueAt, utc("2027-03-04 09:00:00"))
	same(w.cluster, "it is said to have moved to the 3rd", n.whyNot(j.ID, "2027-03-02 09:00:00").MovedTo.IsZero(), true)
}

func TestASystemJobWaitsForItsCalendar(t *testing.T) {
	w := newWarp(t, "2027-03-01 08:00:00")
	declared := noop.SystemJob("close", job.Cron("0 9 * * *", "").Calendar("cn", job.SkipDayOff).WorkingDay(2), none{})
	n := w.start(noop, declared)
	j := n.named("close")
	same(w.cluster, "its state", j.State, scheduler.StateEnabled)
	same(w.cluster, "why it does not run", n.whyNot(j.ID, "2027-03-02 09:00:00").Verdict, scheduler.CalendarMissing)

	cn := n.createCalendar(daysOff("CN", "2027-03-01"))
	same(w.cluster, "the day before", n.whyNot(j.ID, "2027-03-02 09:00:00").Verdict, scheduler.OtherWorkingDay)
	n.stop()
	n = w.start(noop, declared)
	w.past(utc("2027-03-03 09:00:00"))
	n.awaitOutcomesByDay(j.ID, "SUCCESS 03-03")

	edited := n.job(j.ID).Definition
	edited.MaxRetries = 2
	_, err := n.UpdateJob(n.ctx, j.ID, 0, edited)
	n.ok(err)
	same(w.cluster, "the next due time", n.job(j.ID).NextDueAt, utc("2027-04-02 09:00:00"))
	_, err = n.UpdateCalendar(n.ctx, cn.ID, 0, daysOff("China"))
	n.refused(err, problem.Conflict, "system/close")
}

func TestCalendarsAreRenamedAndDeletedWithTheirJobsInMind(t *testing.T) {
	n := newCluster(t).idle(defaults, noop)
	work := n.createCalendar(daysOff("work"))
	n.createCalendar(daysOff("other"))
	j := n.enabled(define("close", "noop", onCalendar("0 9 1 1 *", "work", schedule.MoveToNext)))

	_, err := n.UpdateCalendar(n.ctx, work.ID, 0, daysOff("OTHER"))
	n.refused(err, problem.Conflict, "name: is taken")
	n.updateCalendar(work.ID, daysOff(`"中国" <2027>`))
	same(n.cluster, "the job's calendar", n.job(j.ID).Schedule.Calendar, `"中国" <2027>`)
	same(n.cluster, "its next due time", n.job(j.ID).NextDueAt, j.NextDueAt)
	_, err = n.UpdateCalendar(n.ctx, work.ID, work.Version, daysOff("work"))
	n.refused(err, problem.Conflict, "someone else")
	n.refused(n.DeleteCalendar(n.ctx, work.ID), problem.Conflict, "default/close")

	n.ok(n.DeleteJob(n.ctx, j.ID))
	n.ok(n.DeleteCalendar(n.ctx, work.ID))
	_, err = n.UndeleteJob(n.ctx, j.ID, "")
	n.ok(err)
	_, err = n.EnableJob(n.ctx, j.ID)
	n.refused(err, problem.Invalid, "schedule.calendar: there is no calendar named")
}

func TestSchedulesThatCannotFireAreRefusedWithTheCause(t *testing.T) {
	n := newCluster(t).idle(defaults, noop)
	n.createCalendar(daysOff("work"))
	for says, spec := range map[string]schedule.Spec{
		"schedule.calendar: there is no calendar named “cn”": onCalendar("0 9 * * *", "cn", ""),
		"schedule.calendar: never fires":                     onCalendar("0 9 * * SUN", "work", ""),
		"schedule.working_day: never fires":                  {Kind: schedule.Cron, Cron: "0 9 * * *", Calendar: "work", WorkingDay: 24},
		"schedule.cron: never fires":                         onCalendar("0 9 30 2 *", "work", ""),
		"schedule.end_at: has passed":                        {Kind: schedule.Delay, Every: time.Hour, EndAt: utc("2020-01-01 00:00:00")},
		"schedule.end_at: comes before the next due time":    {Kind: schedule.Rate, Every: 2 * time.Hour, EndAt: n.Now().Add(time.Hour)},
	} {
		_, err := n.CreateJob(n.ctx, define("never", "noop", spec))
		n.refused(err, problem.Invalid, says)
	}
}

func TestJobsRunFromTheirStartThroughTheirEnd(t *testing.T) {
	w := newWarp(t, "2027-03-01 08:00:00")
	n := w.start(noop)
	var jobs []scheduler.Job
	for _, spec := range []schedule.Spec{cron("0 9 * * *", ""), {Kind: schedule.Rate, Every: 24 * time.Hour}, {Kind: schedule.Delay, Every: 24 * time.Hour}} {
		spec.StartAt, spec.EndAt = utc("2027-03-03 09:00:00"), utc("2027-03-04 10:00:00")
		jobs = append(jobs, n.enabled(define(string(spec.Kind), "noop", spec)))
	}
	w.past(utc("2027-03-03 09:00:00"))
	for _, j := range jobs {
		n.awaitOutcomesByDay(j.ID, "SUCCESS 03-03")
	}
	w.to(utc("2027-03-04 09:00:04"))
	for _, j := range jobs {
		n.awaitOutcomesByDay(j.ID, "SUCCESS 03-03, SUCCESS 03-04")
		same(w.cluster, j.Name+"'s state", n.job(j.ID).State, scheduler.StateFinished)
		same(w.cluster, j.Name+" before its start", n.whyNot(j.ID, "2027-03-02 09:00:00").Verdict, scheduler.NotStarted)
		same(w.cluster, j.Name+" after its end", n.whyNot(j.ID, "2027-03-05 09:00:00").Verdict, scheduler.Ended)
	}
	finished, err := n.CountJobs(n.ctx, scheduler.JobFilter{State: scheduler.StateFinished})
	n.ok(err)
	same(w.cluster, "the jobs listed as finished", finished, 3)
}

func TestTheOverviewWarnsThirtyDaysBeforeACalendarInUseRunsOut(t *testing.T) {
	w := newWarp(t, "2027-11-30 23:00:00")
	n := w.idle(scheduler.Config{Clock: w}, noop)
	n.createCalendar(calendar.Definition{Name: "work", KnownUntil: "2027-12-31"})
	j := n.enabled(define("close", "noop", onCalendar("0 9 * * *", "work", "")))
	troubles := func() (found string) {
		overview, err := n.Overview(n.ctx)
		n.ok(err)
		for _, warning := range overview.Calendars {
			found += string(warning.Trouble)
		}
		return found
	}
	for _, step := range [][2]string{{"2027-11-30 23:59:59", ""}, {"2027-12-01 00:00:00", "calendar_ending"}, {"2028-01-01 00:00:00", "calendar_ended"}} {
		w.to(utc(step[0]))
		same(w.cluster, step[0], troubles(), step[1])
	}
	n.disable(j.ID)
	same(w.cluster, "with its only job disabled", troubles(), "")
}

func TestAnEditThatMovesARunAcrossThePresentIsWarnedOf(t *testing.T) {
	w := newWarp(t, "2027-03-30 12:00:00")
	n := w.idle(scheduler.Config{Clock: w}, noop)
	work := n.createCalendar(daysOff("work"))
	n.enabled(define("daily", "noop", onCalendar("0 9 * * *", "work", schedule.MoveToNext)))
	n.enabled(define("month end", "noop", schedule.Spec{Kind: schedule.Cron, Cron: "0 9 * * *", Calendar: "work", WorkingDay: -1}))
	for date, warns := range map[calendar.Date]bool{"2027-03-31": true, "2027-03-30": false, "2027-04-30": false} {
		risk, err := n.RiskOfEdit(n.ctx, work, daysOff("work", date))
		n.ok(err)
		same(w.cluster, "a warning about "+string(date), strings.HasSuffix(risk.String(), ": default/month end"), warns)
	}
}

func TestACatchUpKeepsItsCalendarAndABackfillTakesThePresentOne(t *testing.T) {
	w, gate := newWarp(t, "2027-03-01 08:00:00"), newTurnstile()
	work := w.idle(scheduler.Config{Clock: w}).createCalendar(daysOff("work", "2027-03-02"))
	n, j := w.afterOutage("2027-03-04 12:00:00", gate, onCalendar("0 9 * * *", "work", ""), firesAll(0))
	n.updateCalendar(work.ID, daysOff("work", "2027-03-03"))
	gate.open()
	n.awaitOutcomesByDay(j.ID, "SUCCESS 03-01, SUCCESS 03-03, SUCCESS 03-04")
	same(w.cluster, "the times to backfill", n.wouldBackfill(j.ID, period("2027-02-26 00:00:00", "2027-03-04 00:00:00", ""), "01-02"), "02-26 03-02")
}
