package agent_test

import (
	"context"
	"testing"

	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/job"
)

func TestARunCallsNothingMoreOnceItsAgentIsGone(t *testing.T) {
	n := start(t)
	edit := func(change func(*agent.Agent)) func(agent.Agent, scheduler.ID) {
		return func(a agent.Agent, _ scheduler.ID) {
			change(&a)
			n.ok(n.agents.Update(n.ctx, a.ID, 0, a.Definition))
		}
	}
	for says, change := range map[string]func(a agent.Agent, job scheduler.ID){
		"was disabled while it ran": func(a agent.Agent, _ scheduler.ID) { n.must(n.agents.SetEnabled(n.ctx, a.ID, false)) },
		"was deleted while it ran": func(a agent.Agent, job scheduler.ID) {
			n.must(n.agents.Unbind(n.ctx, a.ID, job))
			n.must(n.agents.Delete(n.ctx, a.ID))
		},
		"API key or base URL was changed": edit(func(a *agent.Agent) { a.APIKey = new("") }),
		"a tool was taken":                edit(func(a *agent.Agent) { a.Tools = nil }),
	} {
		asked, changed := make(chan struct{}, 9), make(chan struct{})
		model := modeltest.Start(t, func(s *modeltest.Stream) {
			asked <- struct{}{}
			<-changed
			modeltest.CallTools(modeltest.Call{Name: "shop_sales", Arguments: `{"region":"mars"}`})(s) // Calling it would be another failure.
		})
		a, bound := n.addAgent(says, model, withSales), n.addJob(jobOf(says, says))
		id := n.begin(bound.ID)
		<-asked
		if uses, err := n.agents.Uses(n.ctx, a); err != nil || uses[a.ID] != (agent.Use{Jobs: 1, Running: 1}) {
			t.Errorf("got %v, %v", uses, err)
		}
		change(a, bound.ID)
		close(changed)
		got := n.outcome(id)
		if holds(t, got.Error, says); got.Status != scheduler.Failed || len(model.Requests()) != 1 {
			t.Errorf("%s: %s after %d requests", says, got.Status, len(model.Requests()))
		}
	}
}

func TestDisablingAnAgentEndsTheCallsInProgress(t *testing.T) {
	begun := make(chan struct{}, 9)
	n := start(t, job.NewHandler("shop.wait", "Wait", func(ctx context.Context, _ struct{}) error {
		begun <- struct{}{}
		<-ctx.Done()
		return ctx.Err()
	}, job.AsTool()))
	model := modeltest.Start(t, modeltest.CallTools(modeltest.Call{Name: "shop_wait"}), func(s *modeltest.Stream) {
		begun <- struct{}{}
		<-s.Context.Done()
	})
	a := n.addAgent("a", model, func(d *agent.Definition) { d.Tools = []string{"shop.wait"} })
	var runs []scheduler.ID
	for _, name := range []string{"in a tool", "in the model"} {
		d := jobOf(name, "a")
		d.MaxRetries = 3
		runs = append(runs, n.begin(n.addJob(d).ID))
		<-begun
	}
	n.must(n.agents.SetEnabled(n.ctx, a.ID, false))
	for _, id := range runs {
		if got := n.outcome(id); got.Status != scheduler.Failed || got.Attempt != 1 || got.Error != `the agent "a" was disabled while it ran` {
			t.Errorf("got %+v", got)
		}
	}
}
