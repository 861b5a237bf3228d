package api_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

// later is the member of a task that keeps it waiting.
var later = fmt.Sprintf(`"at":%q`, time.Now().AddDate(0, 1, 0).Format(time.RFC3339))

func TestATaskRunsOnceForItsKey(t *testing.T) {
	admin := start(t)
	const body = `{"handler":"echo","params":{"text":"hi","n":2,"key":"s3cret"},"key":"order-1","max_retries":2,"backoff":"exponential","timeout":"90s"}`
	task := admin.run("POST /tasks", body, "SUCCESS")
	admin.do("GET "+task, "").is(200, `"trigger":"task"`, `"result":"hi 2 6"`, `"key":"order-1"`, `"max_retries":2`, `"timeout":"90s"`).lacks("job_id", "s3cret")
	equal(t, "/executions/"+admin.do("POST /tasks", body).is(200, `"result":"hi 2 6"`).text("id"), task)
	admin.do("GET /executions?trigger=task", "").is(200, `"key":"order-1"`).lacks("job_id")
	admin.do("GET /openapi.json", "").is(200, "A task had the key, and was kept or replaced")

	for body, blamed := range map[string]string{
		`{}`:                                      `"location":"handler"`,
		`{"handler":"ecoh"}`:                      "did you mean echo",
		`{"handler":"echo","params":{"n":"x"}}`:   `"location":"params.n"`,
		`{"handler":"echo","timeout":"soon"}`:     `"location":"timeout"`,
		`{"handler":"echo","on_conflict":"drop"}`: `"location":"on_conflict"`,
		`{"handler":"echo","keyhold":"1h"}`:       "did you mean key_hold",
	} {
		admin.do("POST /tasks", body).is(422, blamed)
	}
}

func TestABatchOfTasksIsAllOrNone(t *testing.T) {
	admin := start(t)
	admin.do("POST /tasks/batch", `{"tasks":[{"handler":"echo"},{"handler":"ecoh"}]}`).is(422, `"location":"tasks[1].handler"`)
	admin.do("POST /tasks/batch", `{"tasks":[{"handler":"ecoh"}]}`).is(422, `"location":"tasks[0].handler"`)
	admin.do("POST /tasks/batch", `{"tasks":[{"handler":"echo"},{"handler":"echo","timeout":"x"}]}`).is(422, `"location":"tasks[1].timeout"`)
	admin.do("POST /tasks/batch", `{"tasks":[]}`).is(202, `"items":[]`)
	admin.do("GET /tasks", "").is(200, `"items":[]`)
	admin.do("POST /tasks/batch", `{"tasks":[{"handler":"echo","key":"a"},{"handler":"echo","key":"a"}]}`).is(202, `"existed":false},{`, `"existed":true}]`)
}

func TestWhoMayOnlyEnqueueLearnsLittleOfAnothersTask(t *testing.T) {
	admin := start(t)
	producer := admin.withOnly(rbac.TaskAdd)
	admin.run("POST /tasks", `{"handler":"echo","params":{"text":"private"},"key":"done"}`, "SUCCESS")
	producer.do("POST /tasks", `{"handler":"echo","key":"done"}`).is(200, `"status":"SUCCESS"`, `"key":"done"`).lacks("private", "admin")

	task := "/executions/" + admin.do("POST /tasks", `{"handler":"echo","params":{"text":"private"},"key":"k",`+later+`}`).is(202).text("id")
	soon := time.Now().AddDate(0, 0, 1).UTC().Format("2006-01-02T15:04:05.000Z")
	producer.do("POST /tasks/reschedule", `{"handler":"echo","key":"k","at":"`+soon+`"}`).is(200, `"scheduled_at":"`+soon).lacks("private")
	producer.do("POST /tasks/cancel", `{"handler":"echo","key":"k"}`).is(200, `"status":"CANCELLED"`).lacks("private")
	producer.do("POST /tasks/cancel", `{"handler":"echo","key":"none"}`).is(404)
	producer.do("GET "+task, "").is(403)

	ofOneGroup := admin.through(`{"name":"shop","permissions":["monitor:task:add"],"groups":["shop"]}`)
	ofOneGroup.do("POST /tasks", `{"handler":"echo","group":"shop"}`).is(202)
	ofOneGroup.do("POST /tasks", `{"handler":"echo"}`).is(403, `"location":"group"`)
	ofOneGroup.do("POST /tasks/cancel", `{"handler":"echo","key":"k"}`).is(403)
}

func TestRunningATaskOnceMoreNeedsThePermissionToEnqueue(t *testing.T) {
	admin := start(t)
	operator, editor := admin.as("operator"), admin.as("editor")
	task := admin.run("POST /tasks", `{"handler":"demo.fail"}`, "FAILED")
	operator.do("POST "+task+"/run-again", "").is(403, "permission to enqueue tasks")
	operator.do("POST "+task+"/resume", "").is(403, "permission to enqueue tasks")
	operator.do("POST /tasks/retry-all", `{"all":true}`).is(403, "monitor:task:add")
	editor.run("POST "+task+"/run-again", "", "FAILED")
	equal(t, editor.run("POST "+task+"/resume", "", "FAILED"), task)
}

func TestTasksAreListedAndActedOnByTheirFilters(t *testing.T) {
	admin := start(t)
	var waiting []string
	for _, key := range []string{"b-2", "a-10", "a-1", "a%"} {
		waiting = append(waiting, fmt.Sprintf(`{"handler":"echo","key":%q,%s}`, key, later))
	}
	admin.do("POST /tasks/batch", `{"tasks":[`+strings.Join(waiting, ",")+`]}`).is(202)
	admin.run("POST /tasks", `{"handler":"demo.fail","key":"a-3","group":"shop"}`, "FAILED")
	for query, want := range map[string]string{
		"":                             "[a-3 a% a-1 a-10 b-2]",
		"&state=waiting":               "[a% a-1 a-10 b-2]",
		"&key=a-1":                     "[a-1]",
		"&key_prefix=a-":               "[a-1 a-10 a-3]",
		"&key_prefix=a%25":             "[a%]",
		"&key_prefix=a-&state=failed":  "[a-3]",
		"&group=SHOP":                  "[a-3]",
		"&handler=echo&state=failed":   "[]",
		"&handler=none&key_prefix=a":   "[]",
		"&handler=none&state=running":  "[]",
		"&key_prefix=a-&state=waiting": "[a-1 a-10]",
	} {
		equal(t, query+admin.walk("/tasks?limit=2"+query, "key"), query+want)
	}
	admin.do("GET /tasks?state=done", "").is(422, `"location":"state"`)
	admin.do("GET /tasks/counts", "").is(200, `[{"handler":"demo.fail","group":"shop","waiting":0,"running":0,"failed":1,"more":[]},{"handler":"echo","group":"default","waiting":4,`)

	admin.do("POST /tasks/cancel-all", `{"state":"waiting"}`).is(422, `"location":"all"`)
	admin.do("POST /tasks/cancel-all", `{"all":true,"state":"failed"}`).is(422, `"location":"state"`)
	admin.do("POST /tasks/cancel-all", `{"all":true,"as_of":"2020-01-01T00:00:00Z"}`).is(200, `"cancelled":0`)
	admin.do("POST /tasks/cancel-all", `{"key_prefix":"a-"}`).is(200, `"cancelled":2`)
	equal(t, admin.walk("/tasks?state=waiting", "key"), "[a% b-2]")

	admin.do("POST /group-limits", `{"group":"shop","handlers":["echo"]}`).is(201)
	admin.run("POST /tasks", `{"handler":"demo.fail"}`, "FAILED")
	admin.do("POST /tasks/retry-all", `{"handler":"demo.fail"}`).is(200, `"retried":1,"refused":1,"refusal":"handler`)
}

func TestATasksParamsAreTextUnlessItAsksForPlaceholders(t *testing.T) {
	admin := start(t)
	admin.do("POST /secrets", `{"name":"crm","value":"a-secret-of-20-chars","handlers":["echo"]}`).is(201)
	const task = `{"handler":"echo","params":{"text":"hi","n":2,"key":"${secret:crm}"}`
	admin.do("GET "+admin.run("POST /tasks", task+`}`, "SUCCESS"), "").is(200, `"result":"hi 2 13"`)
	admin.do("GET "+admin.run("POST /tasks", task+`,"placeholders":true}`, "SUCCESS"), "").is(200, `"result":"hi 2 20"`)
}

func TestATimeOfZeroIsNotTakenForTheDefault(t *testing.T) {
	admin := start(t)
	const body = `{"handler":"echo","key":"k","key_hold":"0s","max_retries":1,"retry_interval":"0s"}`
	admin.do("GET "+admin.run("POST /tasks", body, "SUCCESS"), "").is(200, `"retry_interval":"1ms"`)
	testserver.Eventually(t, "the key is free", func() bool { return admin.do("POST /tasks", body).Code == 202 })
}
