//go:build integration

package browsertest

import (
	"testing"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
)

func TestASecretIsStoredUsedAndNarrowed(t *testing.T) {
	request, err := builtin.HTTPRequest([]string{"https://crm.example.com"})
	must(t, err)
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{request}})
	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 409")
	b.open("/secrets/new")
	b.fill("Name", "crm")
	b.fill("Value", "a-long-token")
	b.fill("May be sent to", "https://crm.example.com/api/")
	b.click("Create secret")
	b.see("No job uses it yet")

	b.open("/jobs/new?handler=http.request")
	b.fill("Name", "Sync")
	b.fill("URL", "https://crm.example.com/api/sync")
	b.click("Insert a named secret or the due time")
	b.fill("Authorization", "Bearer ")
	b.click("${secret:crm}")
	b.seeValue("Authorization", "Bearer ${secret:crm}")
	b.audit("job-form-secrets")
	b.click("Create job")
	b.see("is created")

	b.openSetting("Secrets")
	b.see("https://crm.example.com/api/")
	b.audit("secrets")
	b.click("crm")
	b.see("Used by 1 job")
	b.audit("secret")
	b.click("Edit or rotate")
	b.fill("Groups", "billing")
	b.click("Save")
	b.see("1 job fails")
	b.audit("secret-narrowed")
	b.click("Save it all the same")
	b.click("Save")
	b.see("Its runs fail")
}
