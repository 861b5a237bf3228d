package migrations_test

import (
	"math"
	"slices"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/executor"
)

// A topic is one part of the small installation that a snapshot holds.
//
// Its check runs on dumps that are years old, and after history has been pruned. So it reads nothing
// that expires, and the work that it follows is work that was unfinished at the time of the dump.
type topic struct {
	name string
	// fill makes the topic's rows the way that people would.
	fill func(*testing.T, *portaltest.Portal)
	// fillStopped, if set, adds the rows that a running node would take away at once.
	fillStopped func(*testing.T, *stores.Stores)
	// check reads through today's services what the other two once wrote.
	check func(*testing.T, *portaltest.Portal)
}

var (
	firstReleaseTopics = []topic{{name: "basics", fill: fillBasics, check: checkBasics}}

	// The filling of these waits for no clock.
	quickTopics = slices.Concat(firstReleaseTopics, []topic{
		{name: "teams", fill: fillTeams, check: checkTeams},
		{name: "single sign-on", fill: fillSingleSignOn, check: checkSingleSignOn},
		{name: "applied files", fill: fillAppliedFiles, check: checkAppliedFiles},
		{name: "freezes", fill: fillFreezes, check: checkFreezes},
		{name: "backfills", fill: fillBackfills, check: checkBackfills},
		{name: "workflows", fill: fillWorkflows, check: checkWorkflows},
		{name: "fan-outs", fill: fillFanOuts, check: checkFanOuts},
		{name: "tasks", fill: fillTasks, fillStopped: fillArrivals, check: checkTasks},
		{name: "executors", fill: fillExecutors, check: checkExecutors},
		{name: "workers", fill: fillWorkers, check: checkWorkers},
		{name: "chores", fillStopped: fillChores, check: checkChores},
	})

	// Catch-ups come last, because their filling drains the node.
	allTopics = slices.Concat(quickTopics, []topic{
		{name: "calendars", fill: fillCalendars, check: checkCalendars},
		{name: "catch-ups", fill: fillCatchUps, check: checkCatchUps},
	})
)

// fillInstallation fills empty stores through a node, which has stopped by the time that it returns.
func fillInstallation(t *testing.T, opened *stores.Stores, topics []topic) {
	filled := t.Run("fill", func(t *testing.T) {
		// The long lease keeps a worker's attempt alive until the node stops.
		p := startNode(t, portaltest.Options{Stores: opened, Definitions: handlersThatHang, Lease: 5 * time.Minute})
		for _, topic := range topics {
			if topic.fill != nil {
				topic.fill(t, p)
			}
		}
	})
	if !filled {
		t.FailNow()
	}
	for _, topic := range topics {
		if topic.fillStopped != nil {
			topic.fillStopped(t, opened)
		}
	}
}

// checkInstallation starts a node of today on what fillInstallation once wrote.
func checkInstallation(t *testing.T, opened *stores.Stores, topics []topic) {
	endWaits(t, opened)
	moveExecutors(t, opened)
	p := startNode(t, portaltest.Options{
		Stores: opened, Definitions: handlersThatFinish,
		Lease: 10 * time.Second, // A new node waits for one lease before it takes over from a dead one.
		// The ports in a snapshot may be anyone's by now, so a proxy takes the alerts that are sent there.
		Outbound: outbound.Settings{Proxy: startReceiver(t)},
	})
	// Pruning would otherwise come before some checks and after others, depending on the time of day.
	pruning := jobsByName(t, p)["prune-history"]
	testserver.Eventually(t, "history has been pruned", func() bool { return p.Run(pruning.ID).Status == scheduler.Success })
	for _, topic := range topics {
		t.Run(topic.name, func(t *testing.T) { topic.check(t, p) })
	}
}

// endWaits makes the time of the dump a time that has passed, even if this machine's clock is behind that of the one that made it.
func endWaits(t *testing.T, opened *stores.Stores) {
	now := time.Now().UnixMilli()
	must(t, opened.DB.Exec("UPDATE belfry_queue SET not_before = ? WHERE not_before > ? AND not_before < ?", now, now, math.MaxInt64).Error)
	must(t, opened.DB.Exec("UPDATE belfry_workers SET up_since = 1, heard_at = 1, alive_until = 1").Error)
	must(t, opened.DB.Exec("UPDATE belfry_worker_attempts SET lease_until = 1").Error)
}

func startNode(t *testing.T, options portaltest.Options) *portaltest.Portal {
	options.Executors = executor.Settings{Token: executorToken, Networks: []string{"127.0.0.1"}}
	options.TracerProvider = sdktrace.NewTracerProvider()
	return portaltest.Start(t, options)
}
