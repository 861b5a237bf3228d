package agent_test

import (
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/schedule"
)

func TestANodeWithNoKeyLeavesAnAgentWithAnAPIKeyToOthers(t *testing.T) {
	withKey := testserver.Open(t)
	withoutKey := *withKey
	withoutKey.Sealer = &seal.Sealer{}
	keyless := startOn(t, &withoutKey, "keyless")
	model := modeltest.Start(t, modeltest.Answer("Done."))
	writer := keyless.addAgent("writer", model, func(d *agent.Definition) { d.APIKey = nil })
	hourly := jobOf("hourly", "writer")
	hourly.Schedule = schedule.Spec{Kind: schedule.Rate, Every: time.Hour}
	j := keyless.addJob(hourly)
	keyless.ok(keyless.EnableJob(keyless.ctx, j.ID))
	if ran := keyless.outcome(keyless.begin(j.ID)); ran.Node != "keyless" {
		t.Fatalf("an agent with no API key ran on %q", ran.Node)
	}

	// A one-shot command gives the agent its key, which changes nothing of the job.
	_, agents, err := agent.NewScheduler(withKey, scheduler.Config{})
	keyless.must(err)
	writer.APIKey = new(modeltest.Key)
	keyless.ok(agents.Update(keyless.ctx, writer.ID, writer.Version, writer.Definition))
	keyless.refused(problem.Conflict, "no secret key")(keyless.RunNow(keyless.ctx, j.ID, nil))
	testserver.Eventually(t, "the node gives up the job's due times", func() bool {
		var refusals int64
		keyless.must(withKey.DB.Table("belfry_refusals").Where("job_id = ?", j.ID).Count(&refusals).Error)
		return refusals == 1
	})
	if now := keyless.job(j.ID); now.Version != j.Version {
		t.Errorf("the job has version %d, and had %d", now.Version, j.Version)
	}

	startOn(t, withKey, "keyed")
	if ran := keyless.outcome(keyless.begin(j.ID)); ran.Node != "keyed" || ran.Status != scheduler.Success {
		t.Errorf("it ended %s on %q: %s", ran.Status, ran.Node, ran.Error)
	}
}
