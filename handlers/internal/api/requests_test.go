package api_test

import (
	"sync"
	"testing"
)

func TestACallWithAKeyStartsWorkOnce(t *testing.T) {
	n := start(t)
	job := n.do("POST /jobs", `{"name":"daily","handler":"demo.progress","params":{"duration":"1h"},`+
		`"schedule":{"kind":"cron","cron":"0 9 * * *"}}`).is(201).text("id")
	run := "POST /jobs/" + job + "/run?idempotency_key=a"
	n.do(run, `{"params":{"steps":0}}`).is(422)

	replies := make([]reply, 4)
	var calls sync.WaitGroup
	for i := range replies {
		calls.Go(func() { replies[i] = n.do(run, "") })
	}
	calls.Wait()
	for _, r := range replies {
		equal(t, "["+r.is(202).text("id")+"]", n.walk("/executions?job_id="+job, "id"))
	}
	first := `"id":"` + replies[0].text("id")
	n.do(run+"b", "").is(202).lacks(first)
	n.as("editor").do(run, "").is(202).lacks(first)

	backfill, period := "POST /jobs/"+job+"/backfill?idempotency_key=a", `{"from":"2020-03-01T00:00:00Z","to":"2020-03-03T00:00:00Z"}`
	equal(t, n.do(backfill, period).is(202).text("id"), n.do(backfill, period).is(202, `"count":2`).text("id"))
}

func TestAJobIsFoundByItsWholeName(t *testing.T) {
	n := start(t)
	n.create("Export", "demo.noop", "{}")
	n.create("export orders", "demo.noop", "{}")
	equal(t, n.walk("/jobs?group=default&name=EXPORT", "name"), "[Export]")
	equal(t, n.walk("/jobs?group=other&name=export", "name"), "[]")
}
