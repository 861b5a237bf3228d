package migrations_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

const (
	ledgerPassword = "ledger-pass-密"
	signingSecret  = "a signing secret"
	digestText     = "# Digest\n\nAll invoices went out."
	tokenNote      = "The token of ann is "
)

var weekdayMornings = schedule.Spec{Kind: schedule.Cron, Cron: "0 0 9 ? * MON-FRI", Dialect: schedule.Quartz, Zone: "Asia/Shanghai"}

type invoices struct {
	Region   string     `json:"region"`
	Password job.Secret `json:"password"`
}

func startNode(t *testing.T, opened *stores.Stores, send func(context.Context, invoices) error) *portaltest.Portal {
	handler := job.NewHandler("invoices.send", "Send invoices", send)
	// A new node waits for one lease before it takes over from a dead one.
	return portaltest.Start(t, portaltest.Options{Stores: opened, Lease: 10 * time.Second, Definitions: []job.Definition{handler}})
}

// fillInstallation puts rows in every table, the way that people would.
func fillInstallation(t *testing.T, opened *stores.Stores) {
	sending := make(chan struct{})
	p := startNode(t, opened, func(ctx context.Context, _ invoices) error {
		job.From(ctx).Log.Warn("sending 发票 🧾", "customer", `O'Brien \ Sons`)
		close(sending)
		<-ctx.Done()
		return ctx.Err()
	})
	ctx, ok := p.As("ann"), func(_ any, err error) { t.Helper(); must(t, err) }

	ok(p.Access.SetupLink(ctx))
	ann := p.AddUser("ann", "admin")
	must(t, p.Access.CreateRole(ctx, rbac.Role{Name: "finance", Permissions: []rbac.Permission{rbac.JobList, rbac.JobRun}}))
	p.AddUser("李雷", "finance")
	ok(p.Access.SignIn(ctx, "ann", portaltest.Password))
	if _, err := p.Access.SignIn(ctx, "李雷", "a mistyped password"); err == nil {
		t.Fatal("a wrong password signed in")
	}
	_, token, err := p.Access.IssueToken(ctx, rbac.NewToken{UserID: ann.ID, Name: "deploys"})
	must(t, err)

	// The token is stored only as a hash, so a description carries it to the test.
	archive := p.AddJob("archive", "demo.fail", params.Values{"message": "disk full"}, func(d *scheduler.Definition) {
		d.Description, d.MaxRetries, d.RetryInterval = tokenNote+token, 1, time.Second
	})
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	ok(p.Alerts.CreateChannel(ctx, alert.Definition{
		Settings: alert.Settings{Name: "ops", Kind: alert.Webhook, JobIDs: []scheduler.ID{archive.ID}},
		URL:      receiver.URL, Secret: new(signingSecret),
	}))
	p.Run(archive.ID)
	testserver.Eventually(t, "the failure's alert is delivered", func() bool {
		recent, err := p.Alerts.Recent(ctx, 1)
		return err == nil && len(recent) == 1 && recent[0].Delivered
	})

	ok(p.Agents.Create(ctx, agent.Definition{
		Name: "analyst", BaseURL: modeltest.Start(t, modeltest.Answer(digestText)).BaseURL, Model: "small",
		APIKey: new(modeltest.Key), Enabled: true, Roles: []string{"finance"},
	}))
	digest := p.AddJob("digest", agent.HandlerKey, params.Values{"agent": "analyst", "input": "Write a digest."})
	p.Run(digest.ID)
	ok(p.Scheduler.EnableJob(ctx, digest.ID))
	ok(p.Scheduler.DisableJob(ctx, digest.ID, scheduler.Pause{Reason: "Over budget"}))

	must(t, p.Scheduler.DeleteJob(ctx, p.AddJob("retired", "demo.noop", nil).ID))
	report := p.AddJob("report", "demo.noop", nil, func(d *scheduler.Definition) { d.Schedule = weekdayMornings })
	ok(p.Scheduler.EnableJob(ctx, report.ID))

	billing := p.AddJob("发票", "invoices.send", params.Values{"region": "north", "password": ledgerPassword})
	billing.Params["region"] = "south"
	ok(p.Scheduler.UpdateJob(ctx, billing.ID, billing.Version, billing.Definition))
	p.Begin(billing.ID) // The node stops while this runs.
	<-sending
}

// checkInstallation reads through today's services what fillInstallation once wrote.
func checkInstallation(t *testing.T, opened *stores.Stores) {
	p := startNode(t, opened, func(ctx context.Context, given invoices) error {
		job.From(ctx).SetResult(fmt.Sprint(given.Region, " ", given.Password.Reveal() == ledgerPassword))
		return nil
	})
	ctx := t.Context()
	same := func(what string, got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, want %#v", what, got, want)
		}
	}
	jobs := map[string]scheduler.Job{}
	for _, state := range []scheduler.JobState{"", scheduler.StateDeleted} {
		for _, found := range got(p.Scheduler.Jobs(ctx, scheduler.JobFilter{State: state}))(t).Items {
			jobs[found.Name] = found
		}
	}
	latest := func(name string) scheduler.Execution {
		listed := got(p.Scheduler.Executions(ctx, scheduler.ExecutionFilter{JobID: jobs[name].ID}))(t)
		return got(p.Scheduler.Execution(ctx, listed.Items[0].ID))(t)
	}

	li := got(p.Access.BySignIn(ctx, got(p.Access.SignIn(ctx, "李雷", portaltest.Password))(t), false))(t)
	same("a role's permissions", []bool{li.Can(rbac.JobRun), li.Can(rbac.JobEdit)}, []bool{true, false})
	same("a token's user", got(p.Access.ByToken(ctx, strings.TrimPrefix(jobs["archive"].Description, tokenNote)))(t).Name, "ann")
	same("audited edits", len(got(audit.List(ctx, opened.DB, audit.Filter{Action: "job.edit"}))(t).Items), 1)

	same("a schedule", jobs["report"].Schedule, weekdayMornings)
	same("an enabled job", jobs["report"].Enabled, true)
	same("a deleted job", jobs["retired"].State, scheduler.StateDeleted)
	same("a pause", jobs["digest"].DisabledReason, "Over budget")
	same("a policy", jobs["archive"].MaxRetries, 1)
	edit := got(p.Scheduler.Versions(ctx, jobs["发票"].ID, 10, ""))(t).Items[0]
	same("an edit", []any{edit.Previous.Params["region"], edit.Definition.Params["region"]}, []any{"north", "south"})

	failed := latest("archive")
	same("a failure", fmt.Sprintln(failed.Status, len(failed.Attempts), failed.Error), "FAILED 2 disk full\n")
	same("its alert", got(p.Alerts.Recent(ctx, 10))(t)[0].Channel, "ops")
	same("a channel's jobs", got(p.Alerts.Channels(ctx))(t)[0].JobIDs, []scheduler.ID{failed.JobID})
	var awaitingRecovery []scheduler.ID
	must(t, opened.DB.Raw("SELECT job_id FROM belfry_alert_standings WHERE event = 'failed'").Scan(&awaitingRecovery).Error)
	same("what the channel has been told", awaitingRecovery, []scheduler.ID{failed.JobID})
	same("an answer", latest("digest").Result, digestText)
	same("its usage", got(p.Agents.Usage(ctx, latest("digest")))(t).Prompt, int64(modeltest.PromptTokens))
	same("an agent's roles", got(p.Agents.Agents(ctx))(t)[0].Roles, []string{"finance"})

	// The servers that these were for are gone, so they are opened here and not sent.
	for query, secret := range map[string]string{
		"SELECT api_key FROM belfry_agents": modeltest.Key, "SELECT credentials FROM belfry_alert_channels": signingSecret,
	} {
		var sealed string
		must(t, opened.DB.Raw(query).Scan(&sealed).Error)
		same(query, strings.Contains(string(got(opened.Sealer.Open(sealed))(t)), secret), true)
	}

	testserver.Eventually(t, "the unfinished execution is taken over", func() bool { return latest("发票").Status.Finished() })
	resumed := latest("发票")
	same("its params and secret", resumed.Result, "south true")
	line := got(p.Scheduler.Logs(ctx, scheduler.LogQuery{ExecutionID: resumed.ID, Attempt: 1, Contains: "发票 🧾"}))(t)[0]
	same("its first attempt's log", []any{line.Level, strings.Contains(line.Text, "O'Brien")}, []any{slog.LevelWarn, true})
}

func got[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		must(t, err)
		return value
	}
}
