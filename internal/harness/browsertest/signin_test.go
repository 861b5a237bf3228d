//go:build integration

package browsertest

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
)

// withExpiry gives a node, and a way to let its sign-ins expire.
func withExpiry(t *testing.T) (p *portaltest.Portal, expire func()) {
	clock := clockwork.NewFakeClockAt(time.Now())
	p = portaltest.Start(t, portaltest.Options{Access: []rbac.Option{rbac.WithClock(clock)}, Definitions: []job.Definition{sendInvoices}})
	return p, func() { clock.Advance(rbac.SignInIdleTime) }
}

func (b *tab) signInAgain(password string) {
	b.t.Helper()
	b.see("Your sign-in has ended")
	b.seeFocus("Password")
	b.fill("Password", password)
	b.click("Sign in")
}

func TestASignInThatExpiresMidPollLeadsToTheSignInPageAndBack(t *testing.T) {
	p, expire := withExpiry(t)
	b := visit(t, p, rbac.Support)
	b.open("/jobs?kind=system")
	expire()
	b.seeAt("/login?next=%2Fjobs%3Fkind%3Dsystem")
	b.signIn(rbac.Support, portaltest.Password)
	b.seeAt("/jobs?kind=system")
}

func TestASignInThatExpiresUnderAFormLosesNothing(t *testing.T) {
	p, expire := withExpiry(t)
	b := visit(t, p, rbac.Editor)
	b.expectErrors("status of 401")
	b.open("/jobs/new")
	b.fill("Name", "Typed before lunch")

	// What the form asks for by itself waits for the sign-in too.
	expire()
	b.choose("Handler", "billing.invoices")
	b.signInAgain(portaltest.Password)
	b.fill("API key", "typed only once")

	expire()
	b.click("Create job")
	b.see("Your sign-in has ended")
	b.audit("sign-in-again")
	b.click("Cancel")
	b.seeValue("Name", "Typed before lunch")
	b.click("Create job")
	b.signInAgain("not the password")
	b.see("Wrong username or password")
	b.fill("Password", portaltest.Password)
	b.click("Sign in")
	b.see("“Typed before lunch” is created")
	found, err := p.Scheduler.Jobs(t.Context(), scheduler.JobFilter{Search: "lunch"})
	if err != nil || len(found.Items) != 1 || len(found.Items[0].Secrets) != 1 {
		t.Fatalf("got %+v, %v", found.Items, err)
	}

	// A dialog's form lies on a page that polls.
	b.click("Enable")
	b.click("Disable…")
	b.fill("Reason", "Out to lunch")
	expire()
	b.awaitPoll("job")
	b.click("Disable")
	b.signInAgain(portaltest.Password)
	b.see("Disabled by editor: Out to lunch")

	b.open("/jobs/import")
	b.upload("File", "version: 1\njobs:\n- {name: Imported, handler: demo.noop, schedule: {kind: manual}}\n")
	b.click("Show the plan")
	b.see("To create")
	expire()
	b.click("Apply the plan")
	b.signInAgain(portaltest.Password)
	b.see("1 created")

	expire()
	b.click("Sign out")
	b.see("Sign in to Belfry")
}
