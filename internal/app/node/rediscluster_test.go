//go:build integration

package node_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestNodesRunOnARedisCluster(t *testing.T) {
	servers := testserver.StartRedisCluster(t, 3)
	dsn, err := testserver.StartMySQL(t).NewDatabase()
	if err != nil {
		t.Fatal(err)
	}
	absent, err := testserver.FreeAddress()
	if err != nil {
		t.Fatal(err)
	}
	connect := func(url string) *stores.Stores {
		return testserver.Connect(t, stores.Config{MySQL: dsn + "?timeout=30s", Redis: url, IdleTransaction: 30 * time.Second})
	}
	// At least one of these two servers does not have the installation's slot.
	a := portaltest.Start(t, portaltest.Options{Node: "a", Stores: connect(servers[0].URL())})
	b := portaltest.Start(t, portaltest.Options{Node: "b", Stores: connect(servers[1].URL())})

	ticks := a.AddJob("ticks", "demo.noop", nil, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.Cron, Cron: "* * * * * *"}
	})
	_, err = b.Scheduler.EnableJob(b.As("dana"), ticks.ID)
	b.Must(err)
	testserver.Eventually(t, "the job has run three times", func() bool {
		runs, err := a.Scheduler.Executions(t.Context(), scheduler.ExecutionFilter{JobID: ticks.ID, Status: scheduler.Success})
		return err == nil && len(runs.Items) >= 3
	})

	var heard atomic.Bool
	b.Stores.Notices.Subscribe("topic", func(payload string) { heard.Store(payload == "news") })
	third := connect("redis://" + absent + "?addr=" + servers[2].Addr)
	testserver.Eventually(t, "a notice crosses the cluster", func() bool {
		third.Notices.Publish(t.Context(), "topic", "news")
		return heard.Load()
	})

	var holders []string
	for _, server := range servers {
		client := redis.NewClient(&redis.Options{Addr: server.Addr})
		if keys := client.Keys(t.Context(), "*").Val(); len(keys) > 0 {
			holders = append(holders, strings.Join(keys, " "))
		}
		a.Must(client.Close())
	}
	if len(holders) != 1 || !strings.Contains(holders[0], "claims") {
		t.Errorf("one server should have all the keys, and they have %q", holders)
	}
}
