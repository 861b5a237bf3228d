package agent_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
)

func TestEachPartAsksAboutItsItemAndTheTokensAddUp(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("one"), modeltest.Answer("two"))
	n.addAgent("a", model)
	d := jobOf("j", "a")
	d.FanOut = scheduler.FanOut{Items: []string{"acme", "globex"}, Parallel: 1}
	got := n.outcome(n.begin(n.addJob(d).ID))
	holds(t, fmt.Sprint(model.Requests()[1].Messages), "Write.\n\nItem: globex")
	if usage, err := n.agents.Usage(n.ctx, got); err != nil || usage != (agent.Usage{Prompt: 2400, Completion: 68}) {
		t.Errorf("got %v, %v", usage, err)
	}
}
