//go:build integration

package browsertest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// visit signs a new user in, who is named after their role.
func visit(t *testing.T, p *portaltest.Portal, role string) *tab {
	t.Helper()
	p.AddUser(role, role)
	b := newTab(t, p.URL)
	b.open("/login")
	b.signIn(role, portaltest.Password)
	return b
}

type invoiceParams struct {
	Region string     `json:"region" label:"Region" options:"eu,us,apac" default:"eu"`
	Batch  int        `json:"batch" label:"Invoices a batch" default:"500" min:"1" max:"5000"`
	APIKey job.Secret `json:"api_key" label:"API key" help:"Of the payment provider."`
	DryRun bool       `json:"dry_run" label:"Dry run"`
}

const refused = "dial tcp 10.0.4.12:587: connection refused"

// sendInvoices fails for one region, with a log worth reading.
var sendInvoices = job.NewHandler("billing.invoices", "Render the day's invoices and mail them", func(ctx context.Context, p invoiceParams) error {
	run := job.From(ctx)
	run.Log.Info("loading open invoices", "region", p.Region)
	run.Log.Debug("query finished", "rows", 4*p.Batch)
	for batch := 1; batch <= 4; batch++ {
		run.Log.Info("rendered a batch", "batch", batch, "invoices", p.Batch)
	}
	if p.Region != "eu" {
		run.SetResult(fmt.Sprintf("Sent %d invoices", 4*p.Batch))
		return nil
	}
	run.Log.Warn("the mail relay is slow to answer", "host", "10.0.4.12")
	run.Log.Error("could not send batch 1", "error", refused)
	return errors.New(refused)
})

func in(group string, spec schedule.Spec) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Group, d.Schedule = group, spec }
}

func cron(expression, zone string) schedule.Spec {
	return schedule.Spec{Kind: schedule.Cron, Cron: expression, Zone: zone}
}

// office is a node with some history: a failing job, a busy one and several healthy ones.
type office struct {
	*portaltest.Portal
	invoices, sync scheduler.Job
	failed         scheduler.Execution
}

func openOffice(t *testing.T) office {
	t.Helper()
	o := office{Portal: portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{sendInvoices}})}
	enable := func(j scheduler.Job) scheduler.Job {
		_, err := o.Scheduler.EnableJob(o.As("dana"), j.ID)
		o.Must(err)
		return j
	}
	o.invoices = enable(o.AddJob("Nightly invoices", "billing.invoices", nil, in("billing", cron("0 2 1 1 *", "Europe/Berlin")), func(d *scheduler.Definition) {
		d.Description, d.MaxRetries, d.RetryInterval = "Mails yesterday's invoices to customers in the EU.", 2, 10*time.Millisecond
	}))
	o.failed = o.Run(o.invoices.ID)
	o.sync = enable(o.AddJob("Sync the catalogue", "demo.progress", params.Values{"duration": "20ms"}, in("shop", schedule.Spec{Kind: schedule.Rate, Every: time.Hour})))
	for range 6 {
		o.Run(o.sync.ID)
	}
	o.Run(enable(o.AddJob("Month-end statements", "billing.invoices", params.Values{"region": "us"}, in("billing", cron("0 0 18 L * ?", "America/New_York")))).ID)
	o.AddJob("Weekly sales report", "demo.log", nil, in("reports", cron("0 9 * * MON", "Asia/Shanghai")))
	o.Begin(enable(o.AddJob("Rebuild the search index", "demo.progress", params.Values{"steps": 600, "duration": "10m"}, in("shop", cron("30 3 * * SUN", "UTC")))).ID)
	return o
}

// auditInEveryLook visits pages, each a name and a path, and leaves the window narrow.
func (b *tab) auditInEveryLook(pages [][2]string) {
	b.t.Helper()
	tour := func(look string) {
		for _, page := range pages {
			b.open(page[1])
			b.audit(page[0] + "-" + look)
		}
	}
	b.click("Light")
	tour("light")
	b.click("Dark")
	b.click("中文")
	b.until("the page is in Chinese", `() => document.documentElement.lang === "zh-CN"`)
	tour("dark-chinese")
	b.click("EN")
	b.until("the page is in English", `() => document.documentElement.lang === "en"`)
	b.click("Light")
	b.resize(375, 740)
	tour("narrow")
}

func TestEveryPageIsSoundInEveryLook(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Admin)
	b.expectErrors("status of 404")
	invoices := "/jobs/" + o.invoices.ID.String()
	edited := o.invoices.Definition
	edited.Timeout, edited.Params = time.Minute, params.Values{"batch": 250}
	_, err := o.Scheduler.UpdateJob(o.As("dana"), o.invoices.ID, 0, edited)
	o.Must(err)
	pages := [][2]string{
		{"overview", "/"},
		{"jobs", "/jobs"},
		{"job", invoices},
		{"job-healthy", "/jobs/" + o.sync.ID.String()},
		{"job-form", invoices + "/edit"},
		{"why", invoices + "/why"},
		{"versions", invoices + "/versions"},
		{"executions", "/executions"},
		{"execution", "/executions/" + o.failed.ID.String()},
		{"not-found", "/jobs/7"},
	}
	b.auditInEveryLook(pages)
	b.click("Menu")
	b.audit("menu-narrow")
	b.click("Jobs")
	b.seeAt("/jobs")
}

func TestEmptyPagesSayWhyTheyAreEmpty(t *testing.T) {
	b := visit(t, portaltest.Start(t, portaltest.Options{}), rbac.Admin)
	for _, page := range [][3]string{
		{"overview", "/", "Nothing is wrong"},
		{"jobs", "/jobs?q=nothing", "No job matches"},
		{"executions", "/executions?node=elsewhere", "No execution matches"},
		{"failures", "/executions?status=FAILED", "No failures"},
		{"job-form", "/jobs/new", "At 09:00"},
	} {
		b.open(page[1])
		b.see(page[2])
		b.audit(page[0] + "-empty")
	}
	b.click("Sign out")
	b.see("Sign in to Belfry")
	b.audit("sign-in")
}
