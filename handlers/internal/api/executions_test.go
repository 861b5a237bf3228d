package api_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestExecutionAndItsLog(t *testing.T) {
	n := start(t)
	job := n.create("a", "demo.log", `{"lines":5,"per_second":0,"text":"<b>hi"}`)
	execution := n.run("POST "+job+"/run", "", "SUCCESS")
	got := n.do("GET "+execution, "").is(200, `"job_id":"`+path.Base(job)+`"`, `"trigger":"manual"`, `"reason":""`, `"count":1`,
		`"result":"Lines written: 5"`, `"attempts":[{"number":1,"status":"SUCCESS","node":"a","duration_ms":`, `"error":""`)
	for _, key := range []string{"scheduled_at", "last_scheduled_at", "started_at", "finished_at"} {
		if !regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$`).MatchString(got.text(key)) {
			t.Errorf("%s is %s", key, got.text(key))
		}
	}
	equal(t, n.walk(execution+"/logs?limit=2", "level"), "[INFO INFO INFO DEBUG INFO]")
	n.do("GET "+execution+"/logs", "").is(200, `"attempt":1`, `"text":"<b>hi line=5"`)
}

func TestLogSpansAttempts(t *testing.T) {
	n := start(t)
	job := n.do("POST /jobs", `{"name":"a","handler":"demo.fail","schedule":{"kind":"manual"},"max_retries":1,"retry_interval":"1s"}`).is(201).text("id")
	execution := n.run("POST /jobs/"+job+"/run", "", "FAILED")
	n.do("GET "+execution, "").is(200, `"number":1,"status":"RETRY"`, `"number":2,"status":"FAILED"`, `"error":"connection refused"`)
	equal(t, n.walk(execution+"/logs?limit=1", "attempt"), "[1 1 2 2]")
}

func TestSkippedDueTimeIsExplainedAndRun(t *testing.T) {
	n := start(t)
	id := n.do("POST /jobs", `{"name":"a","handler":"demo.progress","params":{"duration":"1h"},"schedule":{"kind":"rate","every":"1s"}}`).is(201).text("id")
	job := "/jobs/" + id
	blocker := n.run("POST "+job+"/run", "", "RUNNING")
	n.do("POST "+job+"/enable", "").is(200)
	var due []string
	testserver.Eventually(t, "a due time is skipped", func() bool {
		due = strings.Fields(strings.Trim(n.walk("/executions?status=SKIPPED&trigger=schedule&job_id="+id, "scheduled_at"), "[]"))
		return len(due) > 0
	})
	n.do("POST "+job+"/disable", "").is(200)
	n.do("GET "+job+"/explain?at="+due[0], "").is(200, `"verdict":"skipped"`, `"reason":"overlap"`, `"blocker_id":"`+path.Base(blocker)+`"`)
	n.do("GET "+job+"/explain?at=2001-01-01T00:00:00Z", "").is(200, `"verdict":"not_created"`)
	n.do("POST "+job+"/run-due-time", `{"at":"`+due[0]+`"}`).is(202, `"scheduled_at":"`+due[0]+`"`)
	n.do("POST "+job+"/run-due-time", `{"at":"2001-01-01T00:00:00Z"}`).is(422, `"location":"at"`)
}

func TestCancelAndTheLimitOnManualRuns(t *testing.T) {
	n := start(t)
	first := n.run("POST "+n.create("a", "demo.progress", `{"duration":"1h"}`)+"/run", "", "RUNNING")
	n.run("POST "+first+"/run-again", "", "SKIPPED")
	n.run("POST "+n.create("b", "demo.progress", `{"duration":"1h"}`)+"/run", "", "RUNNING")
	third := n.create("c", "demo.noop", "{}")
	n.do("POST "+third+"/run", "").is(429)
	n.do("GET "+first, "").is(200, `"finished_at":null`)
	n.do("DELETE "+first, "").is(409)
	n.do("POST "+first+"/cancel", "").is(200, `"id":"`+path.Base(first)+`"`)
	n.await(first, "CANCELLED")
	n.run("POST "+third+"/run", "", "SUCCESS")
}

func TestHistoryIsFilteredAndCleared(t *testing.T) {
	n := start(t)
	good, bad := n.create("good", "demo.noop", "{}"), n.create("bad", "demo.fail", "{}")
	oldest := n.run("POST "+good+"/run", "", "SUCCESS")
	n.run("POST "+oldest+"/run-again", "", "SUCCESS")
	n.run("POST "+bad+"/run", "", "FAILED")
	equal(t, n.walk("/executions?trigger=manual&limit=1", "status"), "[FAILED SUCCESS SUCCESS]")
	equal(t, n.walk("/executions?status=failed", "job_name"), "[bad]")
	equal(t, n.walk("/executions?status=failed&group=Default", "job_name"), "[bad]")
	equal(t, n.walk("/executions?group=other", "job_name"), "[]")
	n.do("POST /executions/clear", `{"group":"other"}`).is(200, `"deleted":0`)
	n.do("POST /executions/clear", `{"group":" ","status":"SUCCESS"}`).is(422, `"location":"group"`)
	equal(t, n.walk("/executions?trigger=manual&from=2999-01-01T00:00:00Z", "id"), "[]")

	n.do("DELETE "+oldest, "").is(204)
	n.do("GET "+oldest, "").is(404)
	n.do("POST /executions/clear", `{}`).is(422, `"location":"all"`)
	n.do("POST /executions/clear", `{"job_id":"","status":"FAILED"}`).is(422, `"location":"job_id"`)
	n.do("POST /executions/clear", `{"node":" "}`).is(422, `"location":"node"`)
	n.do("POST /executions/clear", `{"job_id":"`+path.Base(bad)+`"}`).is(200, `"deleted":1`)
	equal(t, n.walk("/executions?trigger=manual", "job_name"), "[good]")
	n.do("POST /executions/clear", `{"all":true}`).is(200)
	equal(t, n.walk("/executions?trigger=manual", "job_name"), "[]")
}

func TestDrainAndResume(t *testing.T) {
	n := start(t)
	node := "/nodes/" + strings.Trim(n.walk("/nodes?limit=1", "id"), "[]")
	for _, step := range [][2]string{{"/drain", "[drained]"}, {"/undrain", "[up]"}} {
		n.do("POST "+node+step[0], "").is(204)
		testserver.Eventually(t, "the node is "+step[1], func() bool { return n.walk("/nodes?limit=1", "state") == step[1] })
	}
}

func TestAListHasOnlyTheStartOfALongResult(t *testing.T) {
	n := start(t)
	text := strings.Repeat("果", 5000)
	execution := n.run("POST "+n.create("long", "echo", `{"text":"`+text+`"}`)+"/run", "", "SUCCESS")
	n.do("GET "+execution, "").is(200, `"result":"`+text+` 0 0"`).lacks("result_cut")
	n.do("GET /executions", "").is(200, `"result":"`+text[:4095]+`","result_cut":true`)
}

func TestALongListIsWholeAndInOrder(t *testing.T) {
	n := start(t)
	busy := n.AddJob("busy", "demo.progress", map[string]any{"duration": "1h"})
	var ids []string
	for range 205 { // All but the first are skipped.
		ids = slices.Insert(ids, 0, n.Begin(busy.ID).ID.String())
	}
	for _, limit := range []int{100, 150, 1000} {
		address := fmt.Sprintf("/executions?job_id=%s&limit=%d", busy.ID, limit)
		equal(t, n.walk(address, "id"), fmt.Sprint(ids))
		var first struct{ Items []struct{} }
		n.do("GET "+address, "").into(&first)
		equal(t, fmt.Sprint(len(first.Items)), fmt.Sprint(min(limit, len(ids))))
	}
}
