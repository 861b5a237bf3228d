//go:build integration

package browsertest

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

func TestAWorkersHandlerHasAFormAndTheWorkerIsListed(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	token := scheduler.WorkerToken{ID: 1, MayServe: func(string) bool { return true }}
	register := func(name, schema string) {
		_, err := p.Scheduler.RegisterWorker(t.Context(), token, protocol.Registration{
			Name: name, Concurrency: 8, Labels: map[string]string{"region": "cn"},
			Handlers: []protocol.Announcement{{Key: "billing.invoice", Description: "Send invoices", ParamsSchema: json.RawMessage(schema)}},
		})
		must(t, err)
	}
	register("billing-1", `{"required": ["month"], "additionalProperties": true, "properties": {
		"month": {"type": "string", "title": "Billing month", "pattern": "^[0-9]{4}-[0-9]{2}$"},
		"ids": {"type": "array", "title": "Customers", "items": {"type": "integer"}}}}`)
	register("billing-2", "{}")

	b := visit(t, p, rbac.Admin)
	b.expectErrors("status of 422")
	b.open("/jobs/new?handler=billing.invoice")
	b.fill("Name", "Invoices")
	b.fill("Billing month", "January")
	b.fill("Customers", "[1, 2]")
	b.fill("Other params", "dry")
	b.click("Create job")
	b.see("a JSON object of params")
	b.fill("Other params", `{"dry": true}`)
	b.click("Create job")
	b.see("does not match pattern")
	b.audit("job-form-worker")
	b.fill("Billing month", "2027-01")
	b.click("Create job")
	b.see("is created")

	for i := range 10 {
		register(fmt.Sprint("spare-", i), "{}")
	}
	b.open("/nodes")
	b.see("Its params for billing.invoice differ")
	b.audit("nodes-workers")
	b.open("/nodes?q=billing-1")
	b.see("0 of 8 running")
	b.seeNo("billing-2")
}
