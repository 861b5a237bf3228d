//go:build integration

package browsertest

import (
	"context"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

func TestChangedRetriesGoBackToTheCode(t *testing.T) {
	h := job.NewHandler("sweep", "Sweeps", func(context.Context, struct{}) error { return nil })
	sweeper := h.SystemJob("sweeper", job.FixedRate(time.Hour), struct{}{}, job.AllowOverlap())
	p := portaltest.Start(t, portaltest.Options{Definitions: []job.Definition{h, sweeper}})
	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "sweeper"})
	p.Must(err)
	b := visit(t, p, rbac.Editor)
	b.open("/jobs/" + found.Items[0].ID.String() + "/edit")
	b.fill("Retries", "3")
	b.click("Save")
	b.see("In the code: None")
	b.audit("changed-retries")
	b.click("Follow the code")
	b.see("Run side by side")
}

func TestAJobFromANewerVersionSaysWhyItIsReadOnly(t *testing.T) {
	p := portaltest.Start(t, portaltest.Options{})
	j := p.AddJob("report", "demo.noop", nil)
	p.Must(p.Stores.DB.Exec(`UPDATE belfry_jobs SET schedule = '{"kind":"after"}' WHERE id = ?`, j.ID).Error)
	b := visit(t, p, rbac.Editor)
	b.open("/jobs")
	b.see("Read-only")
	b.audit("newer-in-list")
	b.open("/jobs/" + j.ID.String())
	b.see("A newer version of Belfry stored this job")
	b.audit("newer-job")
}
