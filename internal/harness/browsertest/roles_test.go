//go:build integration

package browsertest

import (
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"github.com/belfry/belfry/rbac"
)

func TestSupportReachesTheFailingLine(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Support)
	b.click("See why")
	b.see("Failed after 3 attempts: " + refused)
	b.see("could not send batch 1")
	b.seeNo("Run again")

	b.choose("Level", "Errors")
	b.seeNo("rendered a batch")
	b.see("could not send batch 1")

	b.click("See the job")
	b.click("Why didn't it run?")
	b.fill("When did you expect it?", "2020-01-01T02:00")
	b.see("It did not exist until")

	b.click("Executions")
	b.fill("Job name or execution id", o.failed.ID.String())
	b.seeAt("/executions/" + o.failed.ID.String())
}

func TestAnOperatorRunsPausesAndResumes(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Operator)
	b.click("Jobs")
	b.click("Run Sync the catalogue now")
	b.see("“Sync the catalogue” has started.")
	b.click("Enable Weekly sales report")
	b.see("“Weekly sales report” is enabled.")
	b.seeNo("New job")

	b.click("Nightly invoices")
	b.click("Disable…")
	b.fill("Reason", "The relay is down")
	b.fill("Until", "")
	b.press(input.Digit1, input.Digit2) // Half a date is not "no date".
	b.click("Disable")
	b.seeFocus("Until")
	b.fill("Until", "2020-01-01T00:00")
	b.expectErrors("status of 422")
	b.click("Disable")
	b.seeFocus("Until")
	b.see("Has passed")
	b.audit("disable")
	until := time.Now().UTC().Add(48 * time.Hour)
	b.fill("Until", until.Format("2006-01-02T15:04"))
	b.click("Disable")
	b.see("Disabled by operator until " + until.Format("2006-01-02 15:04") + ":00 UTC: The relay is down")
	b.click("Enable")
	b.click("See why")
	b.click("Run again")
	b.see("Manual, by operator")
	// The log follows the retries.
	b.see("Failed after 3 attempts")
	b.until("the last attempt's log shows", `() => document.getElementById("log").dataset.attempt === "3"`)
	b.see("could not send batch 1")
}

func TestAnEditorChangesRestoresAndDuplicates(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Editor)
	b.open("/jobs/" + o.invoices.ID.String())
	b.click("More actions")
	b.audit("menu")
	b.click("Run with params…")
	b.choose("Region", "us")
	b.audit("run-with-params")
	b.click("Run now")
	b.see("Sent 2000 invoices")
	b.until("only the region is one-off", `() => document.body.innerText.split("One-off").length === 2`)

	b.click("See the job")
	b.click("Edit")
	b.fill("Invoices a batch", "250")
	b.click("Save")
	b.click("Versions")
	b.see("Invoices a batch")
	b.click("Restore v1")
	b.see("Version 1 is restored.")
	b.see("Restored")

	b.click("More actions")
	b.click("Duplicate")
	b.seeValue("Name", "Nightly invoices (copy)")
	b.seeValue("Invoices a batch", "500")
	b.click("Create job")
	b.click("More actions")
	b.click("Delete")
	b.see("Are you sure?")
	b.click("Delete")
	b.see("This job is deleted")
	b.click("Undelete")
	b.see("is back, disabled")
}

func TestAnAdminDeletesAndClearsHistory(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Admin)
	b.open("/executions/" + o.failed.ID.String())
	b.click("More actions")
	b.click("Delete")
	b.see("Are you sure?")
	b.press(input.Escape)
	b.seeNo("Are you sure?")
	b.click("More actions")
	b.click("Delete")
	b.see("Are you sure?")
	b.click("Delete")
	b.see("The execution is deleted.")

	b.click("Show every job")
	b.seeAt("/executions")
	b.fill("To", "")
	b.press(input.Digit1, input.Digit2) // Half a date does not clear everything.
	b.click("Clear history")
	b.seeFocus("To")
	b.seeNo("will be deleted")

	b.open("/executions")
	b.fill("Job name or execution id", "catalogue")
	b.seeNo("Month-end statements")
	b.click("Clear history")
	b.see("6 finished executions will be deleted")
	b.audit("clear-history")
	b.click("Clear history")
	b.see("6 executions are deleted.")
	b.click("Clear the filters")
	b.see("Month-end statements")
}

func TestAJobIsFoundAndRunByKeyboardAlone(t *testing.T) {
	o := openOffice(t)
	b := visit(t, o.Portal, rbac.Operator)
	b.open("/jobs")
	b.press(input.Slash)
	b.seeFocus("Search jobs")
	b.press(input.KeyS, input.KeyY, input.KeyN)
	b.seeAt("/jobs?q=syn")
	for tabs := 0; b.eval(`() => document.activeElement.ariaLabel`) != "Run Sync the catalogue now"; tabs++ {
		if tabs == 20 {
			t.Fatal("the Tab key does not reach the button")
		}
		b.press(input.Tab)
	}
	b.press(input.Enter)
	b.see("has started")
	b.seeFocus("Run Sync the catalogue now")
}
