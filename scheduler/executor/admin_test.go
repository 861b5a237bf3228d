package executor_test

import (
	"net/http"
	"testing"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
)

func TestWhatARegistrationMustHave(t *testing.T) {
	n := newCluster(t).idle(executor.Settings{AppTokens: map[string]string{"vault": "the-vault's-own"}})
	for _, c := range []struct{ token, group, app, address, says string }{
		{"", "EXECUTOR", "billing", "http://127.0.0.1:9999", "the access token is wrong"},
		{token + "x", "EXECUTOR", "billing", "http://127.0.0.1:9999", "the access token is wrong"},
		{token, "EXECUTOR", "vault", "http://127.0.0.1:9999", "is wrong for the app"},
		{"the-vault's-own", "EXECUTOR", "billing", "http://127.0.0.1:9999", "is wrong for the app"},
		{token, "ADMIN", "billing", "http://127.0.0.1:9999", "registryGroup"},
		{token, "EXECUTOR", " ", "http://127.0.0.1:9999", "registryKey"},
		{token, "EXECUTOR", "billing", "http://127.0.0.2:9999", "127.0.0.2 is not in a network that --xxl-job-network allows"},
		{token, "EXECUTOR", "billing", "http://[::ffff:127.0.0.2]:9999", "127.0.0.2 is not in a network"},
		{token, "EXECUTOR", "billing", "ftp://127.0.0.1", "must be an http or https URL"},
		{token, "EXECUTOR", "billing", "http://127.0.0.1/admin?", "no user, query or fragment"},
		{token, "EXECUTOR", "billing", "http://me@127.0.0.1/", "no user, query or fragment"},
		{token, "EXECUTOR", "billing", "http://127.0.0.1:9999/job/", `{"code":200}`},
		{token, "EXECUTOR", "billing", "127.0.0.1:9999/job", `{"code":200}`},
		{"the-vault's-own", "EXECUTOR", "vault", "http://127.0.0.1:9998", `{"code":200}`},
	} {
		body := object{"registryGroup": c.group, "registryKey": c.app, "registryValue": c.address}
		n.has(n.post("registry", http.Header{"Xxl-Job-Access-Token": {c.token}}, body), c.says)
	}
	header := http.Header{"Xxl-Job-Access-Token": {token}}
	n.has(n.post("callback", header, "no list"), "the body cannot be read")
	n.has(n.post("addJob", header, object{}), "the calls here are")

	n.ok(n.stores.DB.Exec("UPDATE belfry_executors SET seen_at = seen_at - 90000 WHERE app = 'vault'").Error)
	listed, err := n.service.Executors(n.ctx)
	n.ok(err)
	if len(listed) != 2 || listed[0].Address != "http://127.0.0.1:9999/job" || !listed[0].Live || listed[1].Live {
		t.Errorf("got %+v", listed)
	}
}

func TestOneAppCannotReportAnothersRun(t *testing.T) {
	n := newCluster(t).start(executor.Settings{AppTokens: map[string]string{"billing": "billing's-own"}})
	e := n.newStandIn("billing", v35)
	e.with(func() { e.admin, e.token = n, "billing's-own" })
	n.accepts(e.register("registry"))
	id := n.begin("pays")
	n.executor("reports", v35).report(e.given(1), 500, "forged")
	e.report(e.given(1), 200, "")
	n.ends(id, scheduler.Success)
}

func TestANodeDialsOnlyItsOwnNetworksAndFollowsNoRedirect(t *testing.T) {
	c := newCluster(t)
	e := c.idle(executor.Settings{}).executor("billing", v23)
	strict := c.start(executor.Settings{Networks: []string{"127.0.0.2/32"}})
	strict.fails(strict.begin("outside"), "127.0.0.1 is not in a network that --xxl-job-network allows")
	same(c, "runs", len(e.all()), 0)
	strict.stop()

	elsewhere := c.newStandIn("billing", v23)
	e.with(func() {
		e.onRun = func(w http.ResponseWriter, _ sent) bool {
			w.Header().Set("Location", elsewhere.URL+"/run")
			w.WriteHeader(http.StatusTemporaryRedirect)
			return true
		}
	})
	n := c.start(executor.Settings{})
	n.fails(n.begin("redirected"), "HTTP status 307")
	same(c, "runs elsewhere", len(elsewhere.all()), 0)
}

func TestANewNodeWaitsForRegistrationsThatLapsedWhileItWasAway(t *testing.T) {
	n := newCluster(t).start(executor.Settings{})
	e, other := n.executor("billing", v23), n.executor("reports", v23)
	n.ok(n.stores.DB.Exec("UPDATE belfry_executors SET seen_at = seen_at - 3600000 WHERE app = 'billing'").Error)
	id := n.begin("catches up")
	later := n.begin("later", func(d *scheduler.Definition) { d.Params["app"] = "reports" })
	other.report(other.given(1), 200, "")
	n.ends(later, scheduler.Success)
	same(n.cluster, "runs before it registers", len(e.all()), 0)
	n.accepts(e.register("registry"))
	e.report(e.given(1), 200, "")
	n.ends(id, scheduler.Success)
}
