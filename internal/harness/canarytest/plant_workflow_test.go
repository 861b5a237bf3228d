package canarytest

import (
	"net/http"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// plantAWorkflow passes a result that repeats its job's params to a step whose receiver repeats it in turn.
func (p planter) plantAWorkflow() {
	root := p.create("/jobs", definition("upstream", "careless", object{"key": p.secret("an upstream secret"), "note": p.closed("an upstream masked param")}))
	step := definition("downstream", "http.request", object{"method": "POST", "url": p.receiver.URL + "/refuse/plain/", "body": "${result:upstream}"})
	step["schedule"] = object{"kind": "after", "jobs": []string{root}, "when": "failed"}
	id := p.create("/jobs", step)
	p.must(http.MethodPost, "/jobs/"+id+"/enable", nil)
	p.run(root, nil)
	testserver.Eventually(p.t, "the step has failed", func() bool { return len(p.list("/executions?status=FAILED&job_id="+id)) == 1 })
}
