package api_test

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestBackfillIsPreviewedRunAndCancelled(t *testing.T) {
	n := start(t)
	add := func(name, handler, params string) string {
		return n.do("POST /jobs", `{"name":"`+name+`","handler":"`+handler+`","params":`+params+`,"overlap":"queue","max_waiting":3,"misfire":"fire_all",`+
			`"schedule":{"kind":"cron","cron":"0 9 * * *","zone":"Asia/Shanghai"}}`).is(201, `"max_waiting":3`, `"late_limit":"0s"`).text("id")
	}
	const period = `{"from":"2020-03-01T09:00:00+08:00","to":"2020-03-02T09:00:00+08:00"`
	quick := add("quick", "demo.noop", "{}")
	call := "POST /jobs/" + quick + "/backfill"
	n.do(call, period+`,"dry_run":true}`).is(200, `"id":"","count":2,"times":["2020-03-01T01:00:00.000Z","2020-03-02T01:00:00.000Z"]`)
	backfill := "/backfills/" + n.do(call, period+"}").is(202, `"count":2`).text("id")
	testserver.Eventually(t, "it is over", func() bool { return n.do("GET "+backfill, "").text("status") == "SUCCESS" })
	equal(t, n.walk("/executions?trigger=backfill&limit=1", "scheduled_at"), "[2020-03-02T01:00:00.000Z 2020-03-01T01:00:00.000Z]")
	equal(t, n.walk("/executions?job_id="+quick+"&limit=1", "trigger"), "[backfill backfill]")
	n.do(call, period+"}").is(202, `"count":0`)
	n.do(call, period+`,"parallel":0}`).is(422, "parallel")
	n.do(call, `{"from":"2020-03-01T09:00:00Z"}`).is(422, "to")

	call = "POST /jobs/" + add("slow", "demo.progress", `{"duration":"1h"}`) + "/backfill"
	backfill = "/backfills/" + n.do(call, period+"}").is(202).text("id")
	n.do(call, period+"}").is(409, "already backfilling")
	n.do("POST "+backfill+"/cancel", "").is(200)
	testserver.Eventually(t, "it is cancelled", func() bool { return n.do("GET "+backfill, "").text("status") == "CANCELLED" })
	equal(t, n.walk("/backfills?limit=1", "status"), "[CANCELLED SUCCESS SUCCESS]")
	equal(t, n.walk("/backfills?job_id="+quick, "count"), "[0 2]")
	n.do("DELETE "+backfill, "").is(204)
	n.do("GET "+backfill, "").is(404)
}
