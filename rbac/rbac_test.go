package rbac_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
)

const password = "correct horse"

// cluster is two nodes, a and b, on the same stores. Neither follows notices unless a test runs it.
type cluster struct {
	*testing.T
	ctx    context.Context
	stores *stores.Stores
	clock  *clockwork.FakeClock
	a, b   *rbac.Service
}

func newCluster(t *testing.T) *cluster { return clusterOn(t, testserver.Open(t)) }

func clusterOn(t *testing.T, st *stores.Stores) *cluster {
	c := &cluster{T: t, stores: st, clock: clockwork.NewFakeClock()}
	c.ctx = c.from("192.0.2.1")
	c.a, c.b = c.node(), c.node()
	return c
}

func (c *cluster) from(address string) context.Context {
	return audit.WithActor(c.Context(), audit.Actor{Name: "tester", Via: audit.Portal, Address: address})
}

func (c *cluster) node(options ...rbac.Option) *rbac.Service {
	service, err := rbac.New(c.ctx, c.stores, slog.New(slog.DiscardHandler), append(options, rbac.WithClock(c.clock))...)
	c.must(err)
	return service
}

func (c *cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cluster) refused(err error, kind problem.Kind, wording string) {
	c.Helper()
	if !problem.Is(err, kind) || !strings.Contains(err.Error(), wording) {
		c.Errorf("got %v, want a refusal of kind %d that says %q", err, kind, wording)
	}
}

func (c *cluster) user(name string, roles ...string) rbac.User {
	c.Helper()
	user, err := c.a.CreateUser(c.ctx, name, password, roles...)
	c.must(err)
	return user
}

func (c *cluster) signIn(name string) string {
	c.Helper()
	cookie, err := c.a.SignIn(c.ctx, name, password)
	c.must(err)
	return cookie
}

func (c *cluster) token(user rbac.User) string {
	c.Helper()
	token, err := c.a.CreateToken(c.ctx, user.ID, "script", 0)
	c.must(err)
	return token
}

// who asks the other node.
func (c *cluster) who(cookie string) rbac.Principal {
	c.Helper()
	who, err := c.b.BySignIn(c.ctx, cookie, false)
	c.must(err)
	return who
}

func (c *cluster) signedOut(cookie string) {
	c.Helper()
	c.refused(errOf(c.b.BySignIn(c.ctx, cookie, true)), problem.Unauthenticated, "sign in again")
}

func errOf[T any](_ T, err error) error { return err }
