//go:build integration

package browsertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/alert"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/views"
)

// cluster is two nodes on MariaDB and Redis, behind a balancer that can fail.
type cluster struct {
	*portaltest.Portal
	t        *testing.T
	front    string
	receiver string // It takes webhooks.

	posts, received atomic.Int64
	loseAnswer      atomic.Bool // The next change is made, and its answer is lost.
	refusePolls     atomic.Bool // Pages stay as they were drawn.
	down            atomic.Bool
	names           int
}

func startCluster(t *testing.T) *cluster {
	t.Helper()
	config := testserver.Stores(t)
	if os.Getenv(testserver.MySQLVariable) == "" {
		dsn, err := testserver.StartMySQL(t).NewDatabase()
		must(t, err)
		config = stores.Config{MySQL: dsn, Redis: testserver.StartRedis(t).URL(), SecretKey: seal.NewKey()}
	}
	var nodes []*portaltest.Portal
	for _, name := range []string{"node-1", "node-2"} {
		options := portaltest.Options{Stores: testserver.Connect(t, config), Node: name, Definitions: []job.Definition{sendInvoices}}
		nodes = append(nodes, portaltest.Start(t, options))
	}
	c := &cluster{Portal: nodes[0], t: t}
	var reads atomic.Int64
	balancer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case c.down.Load() || c.refusePolls.Load() && r.Header.Get("Belfry-Poll") != "":
			http.Error(w, "Bad Gateway", http.StatusBadGateway)
		case r.Method != http.MethodPost:
			nodes[reads.Add(1)%2].ServeHTTP(w, r)
		case c.loseAnswer.Swap(false):
			nodes[c.posts.Add(1)%2].ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "Bad Gateway", http.StatusBadGateway)
		default:
			nodes[c.posts.Add(1)%2].ServeHTTP(w, r)
		}
	}))
	t.Cleanup(balancer.Close)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { c.received.Add(1) }))
	t.Cleanup(receiver.Close)
	c.front, c.receiver = balancer.URL, receiver.URL
	return c
}

// visit signs a new user in, who is named after their role.
func (c *cluster) visit(role string) *tab {
	c.t.Helper()
	c.AddUser(role, role)
	b := newTab(c.t, c.front)
	b.expectErrors("status of 502", "status of 409", "status of 422", "status of 404")
	b.open("/login")
	b.signIn(role, portaltest.Password)
	return b
}

// subtest runs steps with the tab, whose failures are then the subtest's.
func (b *tab) subtest(name string, steps func(*testing.T)) {
	parent := b.t
	parent.Run(strings.Trim(strings.ReplaceAll(name, "/", " "), " "), func(t *testing.T) {
		b.t = t
		steps(t)
	})
	b.t = parent
}

// covered gives the portal's routes of one method, and fails the test for any that a table lacks or has too many.
func covered[T any](c *cluster, method string, table map[string]T, exempt map[string]string) (routes []views.Route) {
	c.t.Helper()
	pages, _ := c.Server.Routes()
	for _, route := range pages {
		if _, listed := table[route.Pattern]; route.Method == method && listed {
			routes = append(routes, route)
		} else if route.Method == method && exempt[route.Pattern] == "" {
			c.t.Errorf("%s %s is not covered: add it to the table of this test", method, route.Pattern)
		}
	}
	if len(routes) != len(table) {
		c.t.Errorf("only %d of the table's %d routes are served", len(routes), len(table))
	}
	return routes
}

func (c *cluster) name(kind string) string {
	c.names++
	return fmt.Sprintf("%s-%03d", kind, c.names)
}

func (c *cluster) job(changes ...func(*scheduler.Definition)) scheduler.Job {
	return c.AddJob(c.name("job"), "demo.noop", nil, changes...)
}

func (c *cluster) enabled(j scheduler.Job) scheduler.Job {
	j, err := c.Scheduler.EnableJob(c.As("dana"), j.ID)
	c.Must(err)
	return j
}

func (c *cluster) deleted(j scheduler.Job) scheduler.Job {
	c.Must(c.Scheduler.DeleteJob(c.As("dana"), j.ID))
	return j
}

// edited gives a job a second version.
func (c *cluster) edited(j scheduler.Job) scheduler.Job {
	j.MaxRetries++
	j, err := c.Scheduler.UpdateJob(c.As("dana"), j.ID, 0, j.Definition)
	c.Must(err)
	return j
}

func (c *cluster) systemJob() scheduler.Job {
	found, err := c.Scheduler.Jobs(c.As("dana"), scheduler.JobFilter{Search: "prune-history"})
	c.Must(err)
	return found.Items[0]
}

func (c *cluster) slowJob(changes ...func(*scheduler.Definition)) scheduler.Job {
	return c.AddJob(c.name("job"), "demo.progress", params.Values{"duration": "1h"}, changes...)
}

func (c *cluster) user() rbac.User { return c.AddUser(c.name("user"), rbac.Support) }

func (c *cluster) serviceAccount() rbac.User {
	account, err := c.Access.AddUser(c.As("dana"), rbac.NewUser{Name: c.name("script"), ServiceAccount: true, Grants: rbac.ForAllGroups(rbac.Support)})
	c.Must(err)
	return account
}

func (c *cluster) role(permissions ...rbac.Permission) string {
	name := c.name("role")
	c.Must(c.Access.CreateRole(c.As("dana"), rbac.Role{Name: name, Permissions: permissions}))
	return name
}

// token gives the first user, whom the tests sign in as, a token.
func (c *cluster) token() rbac.Token {
	name := c.name("token")
	_, _, err := c.Access.IssueToken(c.As("dana"), rbac.NewToken{UserID: 1, Name: name})
	c.Must(err)
	tokens, err := c.Access.Tokens(c.t.Context(), 1)
	c.Must(err)
	for _, token := range tokens {
		if token.Name == name {
			return token
		}
	}
	c.t.Fatal("the token is not listed")
	return rbac.Token{}
}

func (c *cluster) agent(enabled bool) agent.Agent {
	a, err := c.Agents.Create(c.As("dana"), agent.Definition{Name: c.name("agent"), BaseURL: c.receiver, Model: "model", Enabled: enabled})
	c.Must(err)
	return a
}

func (c *cluster) jobOf(a agent.Agent) scheduler.Job {
	return c.AddJob(c.name("job"), agent.HandlerKey, params.Values{agent.Param: a.Name, "input": "hello"})
}

// channel gets the alerts of one job that never runs.
func (c *cluster) channel() alert.Channel {
	settings := alert.Settings{Name: c.name("channel"), Kind: alert.Webhook, JobIDs: []scheduler.ID{c.job().ID}}
	channel, err := c.Alerts.CreateChannel(c.As("dana"), alert.Definition{Settings: settings, URL: c.receiver})
	c.Must(err)
	return channel
}

func (c *cluster) secret() scheduler.Secret {
	secret, err := c.Scheduler.CreateSecret(c.As("dana"), scheduler.SecretDefinition{Name: c.name("secret"), Value: "a long secret value", SendTo: []string{c.receiver}})
	c.Must(err)
	return secret
}

// effects counts what has been done: the audit trail has every change.
func (c *cluster) effects() (count int64) {
	c.Must(c.Stores.DB.Table("belfry_audit_events").Count(&count).Error)
	return count + c.received.Load()
}
