package api_test

import (
	"strings"
	"testing"
)

func TestACalendarIsImportedCorrectedAndUsed(t *testing.T) {
	n := start(t)
	cn := "/calendars/" + n.do("POST /calendars", `{"name":"cn"}`).is(201, `"working_week":["MON","TUE","WED","THU","FRI"]`, `"days_off":[]`, `"known_until":null`).text("id")
	n.do("POST /calendars", `{"name":"CN"}`).is(409, "taken")
	n.do("POST /calendars", `{"name":"idle","working_week":[],"days_off":[{"date":"1 May"}]}`).is(422, "has no working day", "is not a date")

	// 29 April 2090 is a Saturday, and 31 May a Wednesday.
	const year = `{"year":2090,"days":[{"name":"劳动节","date":"2090-04-29","isOffDay":false},{"name":"端午节","date":"2090-05-31","isOffDay":true}]}`
	n.do("POST "+cn+"/import?format=ics", "date,name").is(422, "is neither")
	dryRun := n.do("POST "+cn+"/import?format=holiday-cn&dry_run=true", year).is(200, `"class":"working"`, `"known_until":"2090-12-31"`)
	n.do("GET "+cn, "").is(200, `"days_off":[]`)
	n.do("PUT "+cn, strings.ReplaceAll(dryRun.Body.String(), "端午节", "Dragon boats")).is(200, `"version":2`, "Dragon boats").lacks("events")
	n.do("PUT "+cn, dryRun.Body.String()).is(409, "someone else")
	n.do("POST "+cn+"/import?format=country&country=us", "").is(200, "Thanksgiving", "Dragon boats", `"version":3`, `"known_until":"2090-12-31"`)
	n.do("POST "+cn+"/import?format=country&country=cn", "").is(422, "holiday-cn")

	const monthEnd = `{"kind":"cron","cron":"0 9 * * *","zone":"Asia/Shanghai","calendar":"cn","working_day":-1,"start_at":"2090-04-01T00:00:00+08:00","end_at":"2090-06-01T00:00:00Z"}`
	n.do("POST /schedules/preview", `{"schedule":`+monthEnd+`}`).is(200, `"next":["2090-04-29T01:00:00.000Z","2090-05-30T01:00:00.000Z"]`, "last working day")
	n.do("POST /schedules/preview", `{"schedule":`+strings.Replace(monthEnd, `"cn"`, `"jp"`, 1)+`}`).is(422, "schedule.calendar", "no calendar named")
	job := "/jobs/" + n.do("POST /jobs", `{"name":"close","handler":"echo","schedule":`+monthEnd+`}`).is(201, `"on_day_off":"skip"`).lacks("working_days").text("id")
	n.do("POST "+job+"/enable", "").is(200, `"next_due_at":"2090-04-29T01:00:00.000Z"`)
	n.do("GET "+job+"/explain?at=2090-05-31T01:00:00Z", "").is(200, `"verdict":"day_off"`, `"reason":"Dragon boats"`, `"calendar":"cn"`)

	n.do("GET "+cn+"/jobs", "").is(200, `"name":"close"`)
	n.do("DELETE "+cn, "").is(409, "default/close")
	n.do("DELETE "+job, "").is(204)
	n.do("DELETE "+cn, "").is(204)
	n.do("GET "+cn, "").is(404)
}
