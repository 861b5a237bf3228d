//go:build integration

package browsertest

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestThursdayInTheBuilderIsThursdayEverywhere(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	b := visit(t, p, rbac.Editor)
	b.inZone("Asia/Shanghai")
	b.open("/jobs/new")
	b.seeValue("Time zone", "Asia/Shanghai")
	b.fill("Name", "Weekly")
	b.choose("Handler", "demo.noop")
	b.choose("Repeat", "On chosen weekdays")
	for _, day := range []string{"Mon", "Tue", "Wed", "Fri"} {
		b.click(day)
	}
	b.fill("At time", "07:30")
	b.seeValue("Cron expression", "30 7 * * THU")
	b.choose("Dialect", "Quartz")
	b.seeValue("Cron expression", "0 30 7 ? * THU")
	b.see("At 07:30 every Thursday")
	b.until("the next five times are Thursdays", `() => document.getElementById("next-times").innerText.match(/Thu\s+\S+ 07:30:00 UTC\+8/g).length === 5`)
	b.audit("builder")
	b.click("Create job")
	b.see("is created")
	b.see("At 07:30 every Thursday")

	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "Weekly"})
	p.Must(err)
	for _, due := range found.Items[0].Times.Upcoming(time.Now(), 5) {
		if got := due.Add(8 * time.Hour).Format("Mon 15:04"); got != "Thu 07:30" {
			t.Errorf("the stored schedule fires on %s", got)
		}
	}

	// The other way round: the builder follows the expression.
	b.click("Edit")
	b.seeValue("Repeat", "weekly")
	b.fill("Cron expression", "0 18 L * *")
	b.seeValue("Repeat", "monthly_last_day")
	b.seeValue("At time", "18:00")
	b.seeFocus("Cron expression")
	b.fill("Cron expression", "CRON_TZ=Asia/Tokyo */35 * * * *")
	b.see("uneven")
	b.seeValue("Time zone", "Asia/Tokyo")
	b.fill("Time zone", "Europe/Paris")
	b.see("in Europe/Paris")
}

func TestARefusedFormKeepsItsInputAndFocusesTheFirstError(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{sendInvoices}})
	b := visit(t, p, rbac.Editor)
	b.expectErrors("status of 422")
	b.open("/jobs/new")
	b.fill("Name", "Invoices")
	b.choose("Handler", "billing.invoices")
	b.see("Render the day's invoices")
	b.fill("Invoices a batch", "9000")
	b.fill("API key", "typed only once")
	b.fill("Cron expression", "0 25 * * *")
	b.click("Create job")
	b.seeFocus("Invoices a batch")
	b.see("Must be at most 5000")
	b.seeValue("Name", "Invoices")
	b.seeValue("API key", "typed only once")
	b.seeValue("Cron expression", "0 25 * * *")
	b.audit("job-form-refused")

	b.fill("Invoices a batch", "900")
	b.fill("Cron expression", "0 2 * * *")
	b.click("Create job")
	b.see("is created")
	b.see("Secret")
}

func TestThePlainJobFormShowsAnOptionOnlyWhenItMatters(t *testing.T) {
	b := visit(t, portaltest.Start(t, portaltest.Options{}), rbac.Editor)
	b.open("/jobs/new")
	b.choose("Handler", "demo.noop")
	b.see("This handler takes no params")
	for _, clutter := range []string{"builtin.", "Late limit", "not possible for a job with retries", "Expected duration"} {
		b.seeNo(clutter)
	}
	b.choose("If missed", "Run the latest, once")
	b.see("Late limit")
	b.choose("If still running", "Run side by side")
	b.see("not possible for a job with retries")
}
