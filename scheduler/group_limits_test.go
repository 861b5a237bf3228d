package scheduler_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/params"
)

func calling(address string) func(*scheduler.Definition) {
	return func(d *scheduler.Definition) { d.Params = params.Values{"url": address} }
}

func (n node) limit(group string, lists scheduler.LimitLists) scheduler.GroupLimit {
	n.Helper()
	created, err := n.CreateGroupLimit(n.ctx, scheduler.GroupLimitDefinition{Group: group, LimitLists: lists})
	n.ok(err)
	return created
}

func (n node) refusesToCreate(d scheduler.Definition, says string) {
	n.Helper()
	_, err := n.CreateJob(n.ctx, d)
	n.refused(err, problem.Invalid, says)
}

func TestAGroupUsesOnlyWhatItsLimitLists(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, blocks)
	pool := n.pool("db", 1)
	n.pool("other", 1)
	n.limit("Payments", scheduler.LimitLists{Handlers: []string{" NO* ", ""}, Pools: []string{"DB"}})

	allowed := n.create(define("allowed", "noop", manual, inGroup("payments"), inPool("db")))
	n.refusesToCreate(define("b", "blocks", manual, inGroup(" PAYMENTS ")), `may not use "blocks", but only: NO*`)
	n.refusesToCreate(define("b", "noop", manual, inGroup("payments"), inPool("other")), `may not use "other"`)

	free := n.create(define("free", "blocks", manual, inGroup("growth")))
	free.Group = "payments"
	_, err := n.UpdateJob(n.ctx, free.ID, 0, free.Definition)
	c.refused(err, problem.Invalid, `may not use "blocks"`)

	n.editPool(pool, "warehouse", 1)
	allowed = n.job(allowed.ID)
	allowed.Description = "Its pool is still allowed."
	_, err = n.UpdateJob(n.ctx, allowed.ID, 0, allowed.Definition)
	c.ok(err)
}

func TestAPoolThatAPatternAllowsStaysAllowedUnderANewName(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop)
	pool := n.pool("pay-db", 1)
	payments := n.limit("payments", scheduler.LimitLists{Pools: []string{"PAY-*"}})
	growth := n.limit("growth", scheduler.LimitLists{Pools: []string{"grow-*"}})
	open := n.limit("open", scheduler.LimitLists{Pools: []string{"*"}})

	n.editPool(pool, "ledger", 1)
	for id, want := range map[scheduler.ID]string{payments.ID: "PAY-* ledger", growth.ID: "grow-*", open.ID: "*"} {
		limit, err := n.GroupLimit(n.ctx, id)
		c.ok(err)
		if got := strings.Join(limit.Pools, " "); got != want {
			t.Errorf("%s may use the pools %q, want %q", limit.Group, got, want)
		}
	}
}

func TestNoJobIsEverLeftOutsideItsLimit(t *testing.T) {
	c := newCluster(t)
	n := c.start(defaults, noop, blocks)
	j := n.create(define("wide", "blocks", manual, inGroup("growth")))
	narrow := scheduler.GroupLimitDefinition{Group: scheduler.OtherGroups, LimitLists: scheduler.LimitLists{Handlers: []string{"noop"}}}
	_, err := n.CreateGroupLimit(n.ctx, narrow)
	c.refused(err, problem.Conflict, "growth/wide")

	own := n.limit("growth", scheduler.LimitLists{Handlers: []string{scheduler.Anything}})
	n.limit(narrow.Group, narrow.LimitLists)
	n.refusesToCreate(define("b", "blocks", manual, inGroup("new team")), `may not use "blocks"`)
	c.refused(n.DeleteGroupLimit(n.ctx, own.ID), problem.Conflict, "growth/wide")
	narrow.Group = "growth"
	_, err = n.UpdateGroupLimit(n.ctx, own.ID, own.Version, narrow)
	c.refused(err, problem.Conflict, "growth/wide")

	j.Handler = "noop"
	_, err = n.UpdateJob(n.ctx, j.ID, 0, j.Definition)
	c.ok(err)
	deleted := n.create(define("deleted", "blocks", manual, inGroup("growth")))
	c.ok(n.DeleteJob(n.ctx, deleted.ID))
	_, err = n.UpdateGroupLimit(n.ctx, own.ID, own.Version, narrow)
	c.ok(err)
	_, err = n.UpdateGroupLimit(n.ctx, own.ID, own.Version, narrow)
	c.refused(err, problem.Conflict, "someone else")
	_, err = n.RestoreVersion(n.ctx, j.ID, 1, 0, nil)
	c.refused(err, problem.Invalid, `may not use "blocks"`)
	_, err = n.UndeleteJob(n.ctx, deleted.ID, "")
	c.refused(err, problem.Invalid, `may not use "blocks"`)
}

func TestAGroupsRequestsStayUnderItsPrefixes(t *testing.T) {
	var reached atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/growth") {
			reached.Store(true)
		} else if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	request, err := builtin.HTTPRequest([]string{server.URL})
	c := newCluster(t)
	c.ok(err)
	n := c.start(defaults, request)
	_, err = n.CreateSecret(n.ctx, scheduler.SecretDefinition{Name: "growth-key", Value: "hunter2-hunter2", SendTo: []string{server.URL}})
	c.ok(err)
	n.limit("payments", scheduler.LimitLists{Handlers: []string{"http.request"}, URLs: []string{server.URL + "/pay"}})
	requestTo := func(path string) scheduler.Definition {
		return define(path, "http.request", manual, inGroup("payments"), calling(server.URL+path))
	}

	n.refusesToCreate(requestTo("/growth?token=sealed-credential"), "may call only URLs under")
	n.refusesToCreate(requestTo("/payroll"), "may call only URLs under")
	n.refusesToCreate(requestTo("/pay?key=${secret:growth-key}"), `may not use "growth-key"`)
	within := n.create(requestTo("/pay?to=/pay/next"))
	same(c, "a redirect within", n.outcome(n.runNow(within.ID).ID).Status, scheduler.Success)
	givesParams := authority.With(c.ctx, authority.Authority{Reach: authority.AllGroups(), GiveParams: authority.AllGroups()})
	_, err = n.RunNow(givesParams, within.ID, params.Values{"url": server.URL + "/growth"})
	c.refused(err, problem.Invalid, "may call only URLs under")
	outside := n.create(requestTo("/pay?to=/growth"))
	same(c, "a redirect outside", n.outcome(n.runNow(outside.ID).ID).Status, scheduler.Failed)
	same(c, "the other team's URL was called", reached.Load(), false)
}
