//go:build integration

package faulttest

import (
	"database/sql"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

// admin returns a token that may read everything.
func (c *cluster) admin() string {
	opened := testserver.Connect(c, stores.Config{MySQL: c.dsn, Redis: c.redisURL(c.redis.Addr)})
	access, err := rbac.New(c.ctx, opened, slog.New(slog.DiscardHandler))
	c.ok(err)
	user, err := access.AddUser(c.ctx, rbac.NewUser{Name: "ada", Password: "a long enough password", Grants: rbac.ForAllGroups("admin")})
	c.ok(err)
	_, token, err := access.IssueToken(c.ctx, rbac.NewToken{UserID: user.ID, Name: "test"})
	c.ok(err)
	return token
}

func (n *node) get(path, token string) (status int, body string) {
	request, err := http.NewRequestWithContext(n.cluster.ctx, http.MethodGet, "http://"+n.address+path, nil)
	n.cluster.ok(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	n.cluster.ok(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	n.cluster.ok(err)
	return response.StatusCode, string(text)
}

func (c *cluster) awaitReadiness(nodes []*node, want int) {
	c.Helper()
	for _, n := range nodes {
		c.eventually(fmt.Sprint("node ", n.name, " answers ", want), func() bool {
			status, _ := n.get("/readyz", "")
			return status == want
		})
	}
}

// blocked checks that every node is unready, and says why in a metric and on its pages.
func (c *cluster) blocked(nodes []*node, token, cause, words string) {
	c.Helper()
	began := time.Now()
	c.awaitReadiness(nodes, http.StatusServiceUnavailable)
	c.within("becoming unready", began, time.Now(), 10*time.Second)
	for _, n := range nodes {
		if _, metrics := n.get("/metrics", token); !strings.Contains(metrics, `belfry_blocked{cause="`+cause+`"} 1`) {
			c.Errorf("node %s has no metric for %s", n.name, cause)
		}
		if _, page := n.get("/login", ""); !strings.Contains(page, words) {
			c.Errorf("the pages of node %s do not say %q", n.name, words)
		}
	}
}

func (c *cluster) missedOnlyFor(reason scheduler.Reason) {
	c.Helper()
	v := c.judge()
	for outcome := range v.outcomes {
		if strings.HasPrefix(outcome, "MISSED") && outcome != "MISSED "+string(reason) {
			c.Errorf("outcomes: %v", v.outcomes)
		}
	}
	if v.missed(reason) == 0 {
		c.Errorf("nothing was missed as %q: %v", reason, v.outcomes)
	}
}

func TestADatabaseThatAnswersAndStoresNoExecutionsIsNotHealthy(t *testing.T) {
	for name, test := range map[string]struct{ fault, mend, serverSays string }{
		"locked": {"LOCK TABLES belfry_executions WRITE", "UNLOCK TABLES", "Lock wait timeout"},
		"full": {
			"CREATE TRIGGER full_disk BEFORE INSERT ON belfry_executions FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'",
			"DROP TRIGGER full_disk", "The table is full",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			nodes, token := c.start("a", "b", "c"), c.admin()
			ticker := c.add("ticker", "", everySecond)
			c.awaitCalls(ticker.Name, 1)
			db, err := sql.Open("mysql", c.dsn)
			c.ok(err)
			defer db.Close()
			db.SetMaxOpenConns(1)
			c.betweenTicks()
			_, err = db.ExecContext(c.ctx, test.fault)
			c.ok(err)
			faultAt := time.Now()
			c.blocked(nodes, token, "database_not_writing", "does not store executions")
			// A due time that was claimed as the fault began may still run, and those behind it get two windows.
			time.Sleep(time.Until(faultAt.Add(3*scheduler.DefaultMisfireWindow + time.Second)))
			_, err = db.ExecContext(c.ctx, test.mend)
			c.ok(err)
			c.awaitReadiness(nodes, http.StatusOK)
			c.awaitCallAfter(ticker.Name, time.Now())
			c.missedOnlyFor(scheduler.ReasonDatabaseDown)
			log, err := os.ReadFile(nodes[0].log)
			c.ok(err)
			if told := strings.Count(string(log), test.serverSays); told != 1 {
				t.Errorf("the server's error is logged %d times:\n%s", told, log)
			}
		})
	}
}

func TestNothingSettlesWhileRedisIsADayAhead(t *testing.T) {
	c := newCluster(t)
	// A real Redis cannot be given a clock of its own.
	standIn := miniredis.RunT(t)
	c.otherRedisURL = "redis://" + standIn.Addr() + "/0"
	nodes, token := c.start("a", "b"), c.admin()
	ticker := c.add("ticker", "", everySecond)
	daily := c.add("daily", "", schedule.Spec{Kind: schedule.Rate, Every: 12 * time.Hour})
	c.awaitCalls(ticker.Name, 1)
	standIn.SetTime(time.Now().Add(24 * time.Hour))
	jumpedAt := time.Now()
	c.blocked(nodes, token, "clocks_disagree", "ahead of the database")
	time.Sleep(time.Until(jumpedAt.Add(scheduler.DefaultMisfireWindow + 3*time.Second)))
	standIn.SetTime(time.Time{})
	c.awaitReadiness(nodes, http.StatusOK)
	c.awaitCallAfter(ticker.Name, time.Now())
	if now, err := c.desk().Job(c.ctx, daily.ID); err != nil || !now.NextDueAt.Equal(daily.NextDueAt) {
		t.Errorf("the daily job is now due at %v: %v", now.NextDueAt, err)
	}
	c.missedOnlyFor(scheduler.ReasonClocksDisagree)
}
