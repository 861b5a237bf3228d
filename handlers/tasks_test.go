package handlers_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/views"
)

// counted opens a dialog that must say something, and returns its form once the clock has moved on.
func (v *visitor) counted(p *portaltest.Portal, dialog, says string) url.Values {
	v.t.Helper()
	at := regexp.MustCompile(`name="counted_at" value="(\d+)"`).FindStringSubmatch(v.get(dialog).is(http.StatusOK).says(says).body)[1]
	testserver.Eventually(v.t, "the clock has moved on", func() bool { return strconv.FormatInt(p.Scheduler.Now().UnixMilli(), 10) > at })
	return url.Values{views.CountedAtInput: {at}}
}

func auditedTimes(t *testing.T, p *portaltest.Portal, action string) int {
	events, err := audit.List(t.Context(), p.Stores.DB, audit.Filter{Action: action})
	p.Must(err)
	return len(events.Items)
}

func TestCancellingTasksTouchesOnlyThoseThatWereCounted(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	admin.get("/jobs").omits(`href="/tasks"`)
	waits := scheduler.TaskSpec{Handler: "demo.noop", At: time.Now().AddDate(0, 1, 0)}
	p.Enqueue(slices.Repeat([]scheduler.TaskSpec{waits}, 600)...)
	runs := scheduler.TaskSpec{Handler: "demo.progress", Params: params.Values{"duration": "10m"}}
	running := p.Await(p.Enqueue(runs).ID, scheduler.Running)
	admin.get("/jobs").says(`href="/tasks"`)
	admin.get("/tasks").says(">600<", "/tasks?group=default&handler=demo.noop&state=waiting")

	admin.post("/tasks/cancel", nil).is(http.StatusUnprocessableEntity)
	form := admin.counted(p, "/tasks/cancel", "600 waiting tasks")
	spared := p.Enqueue(waits)
	admin.asHTMX("dialog").post("/tasks/cancel", form).says("600 tasks are cancelled")
	admin.asHTMX("dialog").post("/tasks/cancel", form).says(">0 tasks are cancelled")
	admin.get("/tasks?state=waiting").says(spared.ID.String())
	if entries := auditedTimes(t, p, "task.cancel_all"); entries != 1 {
		t.Errorf("the audit trail has %d entries", entries)
	}

	form = admin.counted(p, "/tasks/cancel?state=running", "1 running task")
	p.Await(p.Enqueue(runs).ID, scheduler.Running)
	admin.asHTMX("dialog").post("/tasks/cancel?state=running", form).says("1 task is told to stop")
	p.Await(running.ID, scheduler.Cancelled)
	admin.get("/audit").says("Cancelled tasks", "State: Running")
}

func TestRetryingTasksTouchesOnlyThoseThatWereCounted(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	fail := func(key string) scheduler.ID {
		return p.Await(p.Enqueue(scheduler.TaskSpec{Handler: "demo.fail", Key: key}).ID, scheduler.Failed).ID
	}
	counted, unmatched := fail("order-1"), fail("invoice-1")
	form := admin.counted(p, "/tasks/retry?q=order", "1 failed task")
	failedLater := fail("order-2")
	admin.asHTMX("dialog").post("/tasks/retry?q=order", form).says("1 task is queued again")
	p.Await(counted, scheduler.Failed)
	admin.asHTMX("dialog").post("/tasks/retry?q=order", form).says("0 tasks are queued again")
	for id, want := range map[scheduler.ID]int{counted: 2, unmatched: 1, failedLater: 1} {
		if task := p.Await(id, scheduler.Failed); task.Attempt != want {
			t.Errorf("%s has had %d attempts, want %d", task.Task.Key, task.Attempt, want)
		}
	}
}

func TestATaskReadsRightWhereExecutionsAreShown(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	admin, operator := signedIn(t, p, rbac.Admin), signedIn(t, p, rbac.Operator)
	task := p.Await(p.Enqueue(scheduler.TaskSpec{Handler: "demo.fail", Key: "=<b>", Timeout: 90 * time.Second}).ID, scheduler.Failed)
	page := "/executions/" + task.ID.String()
	admin.get(page).says("=<b>", "90s", "Task, enqueued by dana", page+"/resume", page+"/again").omits("=<b>", "/jobs/0", "job_id")
	operator.get(page).is(http.StatusOK).omits(page+"/resume", page+"/again")
	admin.get("/").says("Tasks of demo.fail in “default” began failing").omits("Nothing is wrong")
	admin.get("/executions?trigger=task").says(page, "=<b>")
	admin.get("/executions.csv").says(",,default,demo.fail,FAILED,", "'=<b>")
	admin.asHTMX("execution").post(page+"/resume", nil).says("The task is queued again")
	p.Await(task.ID, scheduler.Failed)
	admin.post(page+"/delete", nil).sets("Location", "/tasks?group=default&handler=demo.fail")
}

func TestRetryingAllTasksGoesOnWhenTheBrowserLeaves(t *testing.T) {
	requestCtx, leave := context.WithCancel(t.Context())
	defer leave()
	var isRetrying atomic.Bool
	fails := job.NewHandler("fails", "", func(context.Context, struct{}) error { return errors.New("refused") }, job.Check(func(struct{}) error {
		if isRetrying.Load() {
			leave()
		}
		return nil
	}))
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{fails}})
	admin := signedIn(t, p, rbac.Admin)
	p.Await(p.Enqueue(scheduler.TaskSpec{Handler: "fails"}).ID, scheduler.Failed)
	form := admin.counted(p, "/tasks/retry", "1 failed task")

	request := httptest.NewRequestWithContext(requestCtx, http.MethodPost, p.URL+"/tasks/retry", strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for _, cookie := range admin.client.Jar.Cookies(request.URL) {
		request.AddCookie(cookie)
	}
	isRetrying.Store(true)
	p.ServeHTTP(httptest.NewRecorder(), request)
	if entries := auditedTimes(t, p, "task.retry_all"); requestCtx.Err() == nil || entries != 1 {
		t.Errorf("the request ended with %v, and the audit trail has %d entries", requestCtx.Err(), entries)
	}
}
