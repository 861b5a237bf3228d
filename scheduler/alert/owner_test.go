package alert_test

import (
	"net/http"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
)

func TestAFailureSaysWhomToAsk(t *testing.T) {
	n := idle(t, openStores(t)).start()
	var bodies inbox[string]
	url := listen(t, func(_ http.ResponseWriter, _ *http.Request, body []byte) { bodies.put(string(body)) })
	n.add(to(alert.Webhook, url))
	n.add(to(alert.Slack, url))
	id := n.run(n.job("a", "work", func(d *scheduler.Definition) { d.Owner = " 李雷 " }), "disk full")
	told := bodies.await(t, 2)
	contains(t, told[0]+told[1], `"job_owner":"李雷"`, "Owner: 李雷")
	execution, err := n.jobs.Execution(t.Context(), id)
	n.ok(err)
	contains(t, execution.JobOwner, "李雷")
}
