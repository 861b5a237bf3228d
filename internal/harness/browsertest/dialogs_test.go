//go:build integration

package browsertest

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
)

// An input called "id" hides its form's own id from scripts, and the server answers by that.
func TestFormsThatCarryIDsShowTheirRefusals(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("report", "demo.noop", nil)
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 422")

	b.open("/jobs")
	b.click("Select report")
	b.eval(`() => document.querySelector('#selection [hx-get="/jobs/disable"]').click()`)
	b.see("its pause ends as planned unless you give a later time.")
	b.fill("Reason", "stocktaking")
	b.fill("Until", "2001-01-01T09:00")
	b.click("Disable")
	b.see("choose a time in the future")
	b.seeValue("Reason", "stocktaking")
	b.seeFocus("Until")
	b.fill("Until", "2090-01-01T09:00")
	b.click("Disable")
	b.see("1 job is disabled.")

	b.open("/audit?kind=job&from=2001-01-02&id=" + j.ID.String())
	b.see("stocktaking")
	b.fill("To", "2001-01-01")
	b.see("must be later than the start of the range")
	b.seeNo("stocktaking")
}

func TestADialogThatHasBeenSentCannotBeCancelled(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	p.AddJob("report", "demo.noop", nil)
	b := visit(t, p, rbac.Admin)
	b.open("/jobs")
	b.click("Select report")
	b.eval(`() => document.querySelector('#selection [hx-get="/jobs/delete"]').click()`)
	b.see("Delete 1 job")
	meanwhile := b.eval(`() => new Promise((resolve) => {
		const send = fetch;
		window.fetch = (...request) => {
			window.fetch = send;
			const cancel = document.querySelector("#dialog [data-close]");
			const dimmed = getComputedStyle(cancel).opacity < 1;
			cancel.click();
			resolve("dimmed: " + dimmed + ", open: " + cancel.closest("dialog").open);
			return send(...request);
		};
		document.querySelector('#dialog [type="submit"]').click();
	})`)
	if meanwhile != "dimmed: true, open: true" {
		t.Errorf("Cancel was pressed while the request was on its way, and left %s", meanwhile)
	}
	b.see("1 job is deleted.")
}
