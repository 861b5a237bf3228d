package alert_test

import (
	"sync"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/scheduler/alert"
)

func TestANodeWithTheKeyDeliversForALeaderWithout(t *testing.T) {
	withKey, h := openStores(t), newHook(t, nil)
	withoutKey := *withKey
	withoutKey.Sealer = &seal.Sealer{}
	leader, keyed := idle(t, &withoutKey).start(), idle(t, withKey)
	id := keyed.add(to(alert.Webhook, h.url))
	_, err := leader.Test(t.Context(), id)
	refused(t, err, problem.Invalid, "BELFRY_SECRET_KEY")

	leader.run(leader.job("backup", "work"), "disk full")
	leader.ok(leader.Step(t.Context()))
	leader.stop()
	keyed.await(id, "the channel is not failing", func(c alert.Channel) bool { return c.Error == "" })

	var standing sync.WaitGroup
	standing.Go(func() { keyed.StandIn(t.Context()) })
	t.Cleanup(standing.Wait)
	h.hears(t, "failed backup")
}
