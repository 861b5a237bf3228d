package api_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
)

func TestAWorkflowIsBuiltRunAndResumedOverTheAPI(t *testing.T) {
	n := start(t)
	root := n.create("export", "demo.noop", "{}")
	rootJob := n.do("GET "+root, "").text("id")
	step := func(name, handler, jobs string) string {
		return fmt.Sprintf(`{"name":%q,"handler":%q,"schedule":{"kind":"after","jobs":%s}}`, name, handler, jobs)
	}
	n.do("POST /jobs", step("load", "demo.fail", `[]`)).is(422, "schedule.jobs", "at least one job")
	n.do("POST /jobs", step("load", "demo.fail", `["12"]`)).is(422, "schedule.jobs", "there is no job 12")
	n.do("POST /jobs", step("load", "demo.fail", `[{"nom":"export"}]`)).is(422, "neither a job's id nor its group and name")
	load := "/jobs/" + n.do("POST /jobs", step("load", "demo.fail", "["+rootJob+"]")).
		is(201, `"schedule":{"kind":"after","jobs":["`+rootJob+`"],"when":"succeeded"}`, "After export succeeds").text("id")
	report := "/jobs/" + n.do("POST /jobs", step("report", "demo.noop", `[{"group":"default","name":"LOAD"}]`)).is(201).text("id")
	n.do("POST "+load+"/enable", "").is(200)
	n.do("POST "+report+"/enable", "").is(200)
	n.do("DELETE "+load, "").is(409, "default/report")

	alone := n.run("POST "+root+"/run", `{"followers":false}`, "SUCCESS")
	n.do("GET "+alone, "").is(200, `"root_id":""`)
	n.do("POST "+alone+"/resume", "").is(409)

	first := n.run("POST "+root+"/run", "", "SUCCESS")
	ends := func(status string) {
		testserver.Eventually(t, "the run is "+status, func() bool { return n.do("GET "+first+"/run", "").text("status") == status })
	}
	ends("FAILED")
	var run struct {
		RootID string `json:"root_id"`
		Steps  []struct {
			ExecutionID string `json:"execution_id"`
			Resumable   bool
		}
	}
	n.do("GET "+first+"/run", "").into(&run)
	equal(t, fmt.Sprint(run.Steps[0].Resumable, run.Steps[1].Resumable, run.Steps[2].Resumable), "false true true")
	skipped := "/executions/" + run.Steps[2].ExecutionID
	n.do("GET "+skipped, "").is(200, `"root_id":"`+run.RootID, `"trigger":"after"`, `"reason":"upstream"`, `"blocker_id":"`+run.Steps[1].ExecutionID, `"blocker_name":"load"`)

	n.do("PUT "+load, step("load", "demo.noop", `["default/export"]`)).is(200)
	n.do("POST "+first+"/resume", "").is(202)
	ends("SUCCESS")
	n.do("GET "+skipped, "").is(200, `"status":"SUCCESS"`, `"reason":""`)
	n.do("POST "+first+"/resume", "").is(409, "nothing to resume")
}
