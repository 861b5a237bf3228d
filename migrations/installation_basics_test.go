package migrations_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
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

// fillBasics makes what the first release had: users, jobs, history, an alert and an agent.
func fillBasics(t *testing.T, p *portaltest.Portal) {
	ctx, ok := p.As("ann"), succeeds(t)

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
	ok(p.Alerts.CreateChannel(ctx, alert.Definition{
		Settings: alert.Settings{Name: "ops", Kind: alert.Webhook, JobIDs: []scheduler.ID{archive.ID}},
		URL:      startReceiver(t), Secret: new(signingSecret),
	}))
	p.Run(archive.ID)
	testserver.Eventually(t, "the failure's alert is delivered", func() bool { return len(deliveredTo(t, p, "failed")) > 0 })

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
	unfinished := p.Begin(billing.ID) // The node stops while this runs.
	testserver.Eventually(t, "the handler has logged its line", func() bool {
		return len(got(p.Scheduler.Logs(ctx, scheduler.LogQuery{ExecutionID: unfinished.ID, Attempt: 1, Contains: "发票 🧾"}))(t)) > 0
	})
}

func checkBasics(t *testing.T, p *portaltest.Portal) {
	ctx, opened, jobs := t.Context(), p.Stores, jobsByName(t, p)
	latest := func(name string) scheduler.Execution { return latestExecution(t, p, name) }

	li := got(p.Access.BySignIn(ctx, got(p.Access.SignIn(ctx, "李雷", portaltest.Password))(t), false))(t)
	same(t, "a role's permissions", []bool{li.Can(rbac.JobRun), li.Can(rbac.JobEdit)}, []bool{true, false})
	same(t, "a token's user", got(p.Access.ByToken(ctx, strings.TrimPrefix(jobs["archive"].Description, tokenNote)))(t).Name, "ann")
	same(t, "audited edits", len(got(audit.List(ctx, opened.DB, audit.Filter{Action: "job.edit"}))(t).Items), 1)

	same(t, "a schedule", jobs["report"].Schedule, weekdayMornings)
	same(t, "an enabled job", jobs["report"].Enabled, true)
	same(t, "a deleted job", jobs["retired"].State, scheduler.StateDeleted)
	same(t, "a pause", jobs["digest"].DisabledReason, "Over budget")
	same(t, "a policy", jobs["archive"].MaxRetries, 1)
	edit := got(p.Scheduler.Versions(ctx, jobs["发票"].ID, 10, ""))(t).Items[0]
	same(t, "an edit", []any{edit.Previous.Params["region"], edit.Definition.Params["region"]}, []any{"north", "south"})

	failed := latest("archive")
	same(t, "a failure", fmt.Sprintln(failed.Status, len(failed.Attempts), failed.Error), "FAILED 2 disk full\n")
	same(t, "its alert", deliveredTo(t, p, "failed"), []string{"ops"})
	same(t, "a channel's jobs", got(p.Alerts.Channels(ctx))(t)[0].JobIDs, []scheduler.ID{failed.JobID})
	var awaitingRecovery []scheduler.ID
	must(t, opened.DB.Raw("SELECT job_id FROM belfry_alert_standings WHERE event = 'failed'").Scan(&awaitingRecovery).Error)
	same(t, "what the channel has been told", awaitingRecovery, []scheduler.ID{failed.JobID})
	same(t, "an answer", latest("digest").Result, digestText)
	same(t, "its usage", got(p.Agents.Usage(ctx, latest("digest")))(t).Prompt, int64(modeltest.PromptTokens))
	same(t, "an agent's roles", got(p.Agents.Agents(ctx))(t)[0].Roles, []string{"finance"})

	// The servers that these were for are gone, so they are opened here and not sent.
	for query, secret := range map[string]string{
		"SELECT api_key FROM belfry_agents": modeltest.Key, "SELECT credentials FROM belfry_alert_channels WHERE name = 'ops'": signingSecret,
	} {
		var sealed string
		must(t, opened.DB.Raw(query).Scan(&sealed).Error)
		same(t, query, strings.Contains(string(got(opened.Sealer.Open(sealed))(t)), secret), true)
	}

	resumed := outcomeOf(t, p, latest("发票").ID)
	same(t, "its params and secret", resumed.Result, "south true")
	line := got(p.Scheduler.Logs(ctx, scheduler.LogQuery{ExecutionID: resumed.ID, Attempt: 1, Contains: "发票 🧾"}))(t)[0]
	same(t, "its first attempt's log", []any{line.Level, strings.Contains(line.Text, "O'Brien")}, []any{slog.LevelWarn, true})
}
