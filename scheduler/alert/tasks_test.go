package alert_test

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// runTasks waits for the outcomes of some tasks of the handler work, which fail unless failure is empty.
func (n *node) runTasks(count int, group, failure string) {
	n.Helper()
	spec := scheduler.TaskSpec{Handler: "work", Group: group, Params: params.Values{"error": failure}}
	tasks, err := n.jobs.Enqueue(n.Context(), slices.Repeat([]scheduler.TaskSpec{spec}, count)...)
	n.ok(err)
	for _, task := range tasks {
		testserver.Eventually(n, "the task finishes", func() bool {
			e, err := n.jobs.Execution(n.Context(), task.ID)
			return err == nil && e.Status.Finished()
		})
	}
}

func TestAHandlersFailingTasksAlertOnceUntilTheyHaveBeenQuiet(t *testing.T) {
	n, payments := idle(t, openStores(t)).start(), newHook(t, nil)
	n.add(alert.Definition{Settings: alert.Settings{Name: "payments", Kind: alert.Webhook, Groups: []string{"PAY & GO"}}, URL: payments.url})
	var bodies inbox[[]byte]
	chinese := to(alert.Webhook, listen(t, func(_ http.ResponseWriter, _ *http.Request, body []byte) { bodies.put(body) }))
	chinese.Language, chinese.AllJobs, chinese.Groups = schedule.Chinese, false, []string{"pay & go"}
	n.add(chinese)

	n.runTasks(1, "growth", "not theirs")
	for range 3 {
		n.runTasks(5, "pay & go", "declined")
		n.runTasks(5, "pay & go", "")
	}
	failed := payments.hears(t, "failed work")[0]
	if failed.Detail != "declined" || failed.Link != portal+"/tasks?group=pay+%26+go&handler=work&state=failed" {
		t.Errorf("got %+v", failed)
	}
	body := bodies.await(t, 1)[0]
	var translated payload
	n.ok(json.Unmarshal(body, &translated))
	contains(t, translated.Data.Title, "pay & go/work 的一次性任务出现失败")
	contains(t, string(body), `"job_id":""`, `"task_handler":"work"`, `"execution_id":"`)

	n.ok(n.stores.DB.Exec("UPDATE belfry_incidents SET seen_at = seen_at - ?", scheduler.TaskQuietTime.Milliseconds()).Error)
	payments.hears(t, "failed work", "recovered work")
	contains(t, payments.all()[1].Data.Title, "Tasks of pay & go/work have recovered")
}

func TestReadyTasksThatNothingCanRunAlert(t *testing.T) {
	st := openStores(t)
	orphan := job.NewHandler("orphan", "", func(context.Context, struct{}) error { return nil })
	n, hook := idle(t, st).start(), newHook(t, nil)
	n.add(to(alert.Webhook, hook.url))
	_, err := idle(t, st, orphan).jobs.Enqueue(t.Context(), scheduler.TaskSpec{Handler: "orphan"}, scheduler.TaskSpec{Handler: "orphan"})
	n.ok(err)
	contains(t, hook.hears(t, "handler_missing orphan")[0].Link, "/tasks?group=default&handler=orphan&state=waiting")
	idle(t, st, orphan).start()
	hook.hears(t, "handler_missing orphan", "recovered orphan")
}
