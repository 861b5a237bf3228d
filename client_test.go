package belfry_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/jobtest"
)

type note struct {
	To    string        `json:"to" required:"true"`
	Days  int           `json:"days" default:"30" min:"1"`
	Extra int           `json:"extra" default:"5"`
	Pause time.Duration `json:"pause"`
	Token job.Secret    `json:"token"`
}

func (n note) Validate() error {
	if n.To == "nobody" {
		return job.InvalidParam("to", "must be somebody")
	}
	return nil
}

// send leaves what it got as its result, with the secret in a form that is not masked.
var send = job.NewHandler("note.send", "", func(ctx context.Context, n note) error {
	if n.To == "bounce" {
		return errors.New("it bounced")
	}
	job.From(ctx).SetResult(fmt.Sprint(n.To, " ", n.Days, " ", n.Extra, " ", n.Pause, " ", len(n.Token.Reveal())))
	return nil
})

func configOf(st stores.Config) belfry.Config {
	return belfry.Config{
		DataDir: st.DataDir, MySQL: st.MySQL, Redis: st.Redis, KeyPrefix: st.KeyPrefix, SecretKey: st.SecretKey,
		Node: "here", OnSetupLink: func(string) {}, Log: slog.New(slog.DiscardHandler),
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// refused checks an error's kind, and the fields that it blames.
func refused(t *testing.T, err, kind error, fields ...string) {
	t.Helper()
	refusal, is := errors.AsType[*job.Refusal](err)
	if !is || !errors.Is(err, kind) || !slices.Equal(slices.Sorted(maps.Keys(refusal.Fields)), fields) {
		t.Errorf("got %v, want %v with the fields %v", err, kind, fields)
	}
}

func newApp(t *testing.T, cfg belfry.Config, definitions ...job.Definition) *belfry.App {
	t.Helper()
	app, err := belfry.New(cfg, definitions...)
	ok(t, err)
	t.Cleanup(func() { ok(t, app.Close()) })
	return app
}

func runApp(t *testing.T, cfg belfry.Config, definitions ...job.Definition) *belfry.App {
	t.Helper()
	app := newApp(t, cfg, definitions...)
	stopped := make(chan error, 1)
	go func() { stopped <- app.Run(t.Context()) }()
	select {
	case <-app.Ready():
	case err := <-stopped:
		t.Fatal(err)
	}
	t.Cleanup(func() { ok(t, <-stopped) })
	return app
}

func newClient(t *testing.T, cfg belfry.Config, definitions ...job.Definition) *belfry.Client {
	t.Helper()
	client, err := belfry.NewClient(cfg, definitions...)
	ok(t, err)
	t.Cleanup(func() { ok(t, client.Close()) })
	return client
}

func resultOf(t *testing.T, client *belfry.Client, id string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	execution, err := client.Wait(ctx, id)
	ok(t, err)
	return execution.Result
}

func TestAClientsTasksReachTheHandlerAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	cfg := configOf(testserver.Stores(t))
	app := runApp(t, cfg, send)
	cfg.Redis = ""
	for _, client := range []*belfry.Client{app.Client(), newClient(t, cfg)} {
		enqueued, err := client.EnqueueMany(t.Context(), []job.Task{
			send.Task(note{To: "ann", Pause: time.Minute, Token: "twelve chars"}, job.TaskOptions{}),
			send.Task(note{To: "bob", Token: "${secret:OTHER}"}, job.TaskOptions{}),
			{Handler: "note.send", Params: map[string]any{"to": "cai", "pause": time.Second, "token": job.Secret("seven..")}},
			send.Task(note{To: "bounce"}, job.TaskOptions{MaxRetries: 1, RetryInterval: time.Millisecond}),
			send.Task(note{To: "later"}, job.TaskOptions{At: time.Now().Add(time.Hour)}),
		})
		ok(t, err)
		for i, want := range []string{"ann 30 0 1m0s 12", "bob 30 0 0s 15", "cai 30 5 1s 7"} {
			same(t, "result", resultOf(t, client, enqueued[i].ID), want)
		}
		failed, err := client.Wait(t.Context(), enqueued[3].ID)
		if !errors.Is(err, job.ErrUnsuccessful) || !strings.HasSuffix(err.Error(), "FAILED: it bounced") || failed.Attempt != 2 {
			t.Errorf("got %+v, %v", failed, err)
		}

		later := enqueued[4].ID
		impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err = client.Wait(impatient, later)
		cancel()
		same(t, "an impatient wait", err, context.DeadlineExceeded)
		cancelled, err := client.Cancel(t.Context(), later)
		ok(t, err)
		same(t, "cancelled", fmt.Sprint(cancelled.Status, " ", cancelled.Trigger, cancelled.JobID, cancelled.JobName), "CANCELLED task")
		_, err = client.Cancel(t.Context(), later)
		refused(t, err, job.ErrConflict)
		_, err = client.Wait(t.Context(), "12")
		refused(t, err, job.ErrNotFound)
	}
}

func TestAClientRunsAndSwitchesJobsUnderItsOwnName(t *testing.T) {
	t.Parallel()
	st := testserver.Stores(t)
	cfg := configOf(st)
	runApp(t, cfg, send, send.SystemJob("Weekly", job.FixedRate(7*24*time.Hour), note{To: "all"}))
	cfg.Redis = ""
	client, ctx := newClient(t, cfg), t.Context()

	disabled, err := client.DisableJob(ctx, "system", "weekly", "a release")
	ok(t, err)
	same(t, "disabled", fmt.Sprint(disabled.Name, " ", disabled.State, " ", disabled.DisabledReason), "Weekly disabled a release")
	run, err := client.RunJob(ctx, "SYSTEM", "weekly")
	ok(t, err)
	same(t, "its job", run.JobID+run.JobName, disabled.ID+"Weekly")
	same(t, "result", resultOf(t, client, run.ID), "all 30 0 0s 0")
	_, err = client.EnableJob(ctx, "system", "weekly")
	ok(t, err)
	found, err := client.Job(ctx, "system", "weekly")
	ok(t, err)
	same(t, "enabled and due", found.Enabled && found.NextDueAt.After(time.Now()), true)
	_, err = client.RunJob(ctx, "", "weekly")
	refused(t, err, job.ErrNotFound)

	var actions []string
	ok(t, testserver.Connect(t, st).DB.Table("belfry_audit_events").Where("via = ? AND actor LIKE 'belfry.test%@here'", audit.Client).
		Order("id").Pluck("action", &actions).Error)
	same(t, "audited", strings.Join(actions, " "), "job.disable job.run job.enable")
}

func TestTheStandInAnswersAsTheRealClientDoes(t *testing.T) {
	t.Parallel()
	for name, client := range map[string]job.Enqueuer{
		"real":     newApp(t, configOf(testserver.Stores(t)), send).Client(),
		"stand-in": jobtest.NewClient(t, send),
	} {
		t.Run(name+" checks", func(t *testing.T) { testChecks(t, client) })
		t.Run(name+" keys", func(t *testing.T) { testKeys(t, client) })
	}
}

func testChecks(t *testing.T, client job.Enqueuer) {
	good := func(options job.TaskOptions) job.Task { return send.Task(note{To: "ann"}, options) }
	for _, test := range []struct {
		task   job.Task
		fields []string
	}{
		{send.Task(note{Days: -1}, job.TaskOptions{}), []string{"params.days", "params.to"}},
		{send.Task(note{To: "nobody"}, job.TaskOptions{}), []string{"params.to"}},
		{job.Task{Handler: "note.send", Params: map[string]string{"to": "ann", "dys": "1"}}, []string{"params.dys"}},
		{job.Task{Handler: "note.send", Params: "text"}, []string{"params"}},
		{job.Task{}, []string{"handler"}},
		{good(job.TaskOptions{Timeout: 30, MaxRetries: 101}), []string{"max_retries", "timeout"}},
		{good(job.TaskOptions{Replace: true, Group: "System"}), []string{"group", "key"}},
		{good(job.TaskOptions{Key: strings.Repeat("k", 256)}), []string{"key"}},
	} {
		_, err := client.Enqueue(t.Context(), test.task)
		refused(t, err, job.ErrInvalid, test.fields...)
		same(t, "blamed on an unknown handler", errors.Is(err, job.ErrUnknownHandler), false)
	}

	_, err := client.EnqueueMany(t.Context(), []job.Task{good(job.TaskOptions{Key: "first"}), {Handler: "note.sned"}})
	refused(t, err, job.ErrUnknownHandler, "tasks[1].handler")
	same(t, "names the nearest", strings.Contains(fmt.Sprint(err), "did you mean note.send?"), true)
	_, err = client.Task(t.Context(), send.TaskKey("first"))
	refused(t, err, job.ErrNotFound)
	_, err = client.EnqueueMany(t.Context(), make([]job.Task, 10_001))
	refused(t, err, job.ErrInvalid)
}

func testKeys(t *testing.T, client job.Enqueuer) {
	ctx, key, at := t.Context(), send.TaskKey("order-1"), time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	enqueue := func(options job.TaskOptions) job.Enqueued {
		t.Helper()
		options.Key = key.Key
		enqueued, err := client.Enqueue(ctx, send.Task(note{To: "ann"}, options))
		ok(t, err)
		return enqueued
	}
	first := enqueue(job.TaskOptions{At: at})
	want := job.Execution{
		ID: first.ID, Group: "default", Handler: "note.send", Key: "order-1", Trigger: job.TriggerTask, Status: job.StatusQueued, ScheduledAt: at,
	}
	same(t, "first", first, job.Enqueued{Execution: want})
	same(t, "kept", enqueue(job.TaskOptions{Group: "Default"}), job.Enqueued{Execution: want, Existed: true})
	same(t, "existed in another group", enqueue(job.TaskOptions{Group: "other"}).Existed, false)
	want.ScheduledAt = at.Add(time.Hour)
	same(t, "replaced", enqueue(job.TaskOptions{At: want.ScheduledAt, Replace: true}), job.Enqueued{Execution: want, Existed: true})

	want.ScheduledAt = at.Add(2 * time.Hour)
	moved, err := client.RescheduleTask(ctx, key, want.ScheduledAt)
	ok(t, err)
	same(t, "rescheduled", moved, want)
	for range 2 {
		cancelled, err := client.CancelTask(ctx, key)
		ok(t, err)
		same(t, "cancelled", cancelled.Status, job.StatusCancelled)
	}
	_, err = client.RescheduleTask(ctx, key, at)
	refused(t, err, job.ErrConflict)
	same(t, "existed after the cancel", enqueue(job.TaskOptions{}).Existed, true)
	same(t, "existed for a replacement", enqueue(job.TaskOptions{Replace: true}).Existed, false)
}

func TestAClientSaysWhyItCannotWork(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	_, err := belfry.NewClient(belfry.Config{DataDir: dir})
	if _, statErr := os.Stat(dir); err == nil || statErr == nil {
		t.Errorf("a client with no stores to join: %v, %v", err, statErr)
	}

	task := send.Task(note{To: "ann"}, job.TaskOptions{})
	app := newApp(t, belfry.Config{DataDir: dir, ReadOnly: true}, send)
	ok(t, app.Client().Close())
	_, err = app.Client().Enqueue(t.Context(), task)
	refused(t, err, job.ErrForbidden)
	ok(t, app.Close())
	_, err = app.Client().Enqueue(t.Context(), task)
	refused(t, err, job.ErrUnavailable)
}
