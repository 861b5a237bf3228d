package handlers_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
)

func TestOneTeamIsOfferedNeitherLimitsNorAlertsByGroup(t *testing.T) {
	t.Parallel()
	p := portaltest.Start(t, portaltest.Options{})
	admin := signedIn(t, p, rbac.Admin)
	p.AddJob("first", "demo.log", nil)
	admin.get("/roles").is(http.StatusOK).omits("Group limits")
	admin.get("/alerts/channels/new").is(http.StatusOK).omits(`name="groups"`)

	limit, err := p.Scheduler.CreateGroupLimit(p.As("dana"), scheduler.GroupLimitDefinition{Group: "later"})
	p.Must(err)
	admin.get("/roles").says("Group limits")
	p.Must(p.Scheduler.DeleteGroupLimit(p.As("dana"), limit.ID))

	p.AddJob("second", "demo.log", nil, func(d *scheduler.Definition) { d.Group = "growth" })
	admin.get("/roles").says("Group limits")
	admin.get("/alerts/channels/new").says(`name="groups"`)
	admin.post("/alerts/channels/new", url.Values{"name": {"all"}, "kind": {"webhook"}, "url": {p.URL + "/hook"}, "groups": {"*"}}).
		is(http.StatusUnprocessableEntity).says("for all of them, let the channel cover all jobs")
}

func TestTheJobFormOffersATeamWhatItsLimitAllows(t *testing.T) {
	t.Parallel()
	p := portaltest.Start(t, portaltest.Options{})
	dana := p.As("dana")
	p.AddJob("payout", "demo.log", nil, func(d *scheduler.Definition) { d.Group = "payments" })
	for _, name := range []string{"pay-one", "grow-one"} {
		_, err := p.Scheduler.CreatePool(dana, scheduler.PoolDefinition{Name: name + "-pool", Limit: 1})
		p.Must(err)
		_, err = p.Agents.Create(dana, agent.Definition{Name: name + "-agent", BaseURL: p.URL, Model: "m", Enabled: true, Roles: []string{rbac.Editor}})
		p.Must(err)
	}
	for _, name := range []string{"PAY_KEY", "GROW_KEY"} {
		_, err := p.Scheduler.CreateSecret(dana, scheduler.SecretDefinition{Name: name, Value: "s3cret enough", Handlers: []string{"demo.log"}})
		p.Must(err)
	}
	own := []string{"pay*"}
	_, err := p.Scheduler.CreateGroupLimit(dana, scheduler.GroupLimitDefinition{Group: "Payments", LimitLists: scheduler.LimitLists{
		Handlers: []string{"demo.log", agent.HandlerKey}, Secrets: own, Agents: own, Pools: own,
	}})
	p.Must(err)

	pat := stranger(t, p)
	user := p.AddUserWith("pat", rbac.Grant{Role: rbac.Editor, Groups: []string{"PAYMENTS"}})
	pat.post("/login", url.Values{"username": {"pat"}, "password": {portaltest.Password}}).is(http.StatusSeeOther)
	const form = "/jobs/new?handler=" + agent.HandlerKey
	pat.get(form).says(`value="payments"`, `value="demo.log"`, "pay-one-pool", "pay-one-agent").omits(`value="PAYMENTS"`, "demo.fail", "grow-one")
	signedIn(t, p, rbac.Editor).get(form).says("demo.fail", "grow-one-pool", "grow-one-agent")

	reach := authority.Reader(authority.GroupsNamed("payments"))
	secrets, err := p.Scheduler.SecretsFor(authority.With(t.Context(), reach), scheduler.Handler{Key: "demo.log"})
	if err != nil || len(secrets) != 1 || secrets[0].Name != "PAY_KEY" {
		t.Errorf("payments is offered the secrets %v, %v", secrets, err)
	}

	p.Must(p.Access.SetGrants(dana, user.ID, user.Version, rbac.Grant{Role: rbac.Editor, Groups: []string{"payments", "unlimited"}}))
	pat.get(form).says("demo.fail", "grow-one-pool", "grow-one-agent")
}
