package canarytest

import (
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/harness/testserver"
)

// plantTasks enqueues a task with a secret param, and one with credentials in its request.
func (p planter) plantTasks() {
	vault := object{"key": p.secret("a task's secret param") + awkward, "note": p.closed("a task's masked param")}
	p.create("/tasks", object{"handler": "careless", "params": vault, "key": "task-" + p.flock.plant(everyone, "a task's key")})
	p.create("/tasks", object{"handler": "http.request", "params": p.request("a task", "/refuse/plain/"), "key": "task-request"})
}

// addTasks gives the team a task that has failed, and one that waits.
func (t *team) addTasks(admin *visitor) {
	failed := admin.create("/tasks", object{"handler": "careless", "group": t.group, "key": "task-" + t.word(admin), "params": object{"key": "a secret key", "note": t.masked}})
	t.taskKey = "task-" + t.word(admin)
	waiting := admin.create("/tasks", object{"handler": "demo.noop", "group": t.group, "key": t.taskKey, "at": time.Now().AddDate(1, 0, 0)})
	t.ids["executions"] = append(t.ids["executions"], failed, waiting)
	testserver.Eventually(admin.t, "the task has failed", func() bool {
		return admin.must(http.MethodGet, "/executions/"+failed, nil)["status"] == "FAILED"
	})
}
