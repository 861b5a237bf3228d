package agent_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/params"
)

func TestOnlyNamedRolesBindOnEveryPath(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	private := n.addAgent("private", model)
	n.addAgent("shared", model, func(d *agent.Definition) { d.Roles = []string{"Editor"} })
	editor, forbidden := n.as("support", "editor"), n.refused(problem.Forbidden, "params.agent: your role may not")

	forbidden(n.CreateJob(editor, jobOf("j", " PRIVATE ")))
	forbidden(n.CreateJob(n.as(), jobOf("j", "shared")))
	own, err := n.CreateJob(editor, jobOf("own", "shared"))
	n.must(err)
	forbidden(n.UpdateJob(editor, own.ID, 0, jobOf("own", "private")))
	forbidden(n.RunNow(editor, own.ID, params.Values{"agent": "private"}))
	forbidden(nil, n.agents.Bind(editor, private.ID, own.ID))
	oneOff, err := n.RunNow(n.ctx, own.ID, params.Values{"agent": "private"})
	n.must(err)
	forbidden(n.RunAgain(editor, oneOff.ID))

	theirs := n.addJob(jobOf("theirs", "private"))
	forbidden(n.RunNow(editor, theirs.ID, params.Values{"input": "Other."}))
	edited := jobOf("renamed", "private")
	n.ok(n.UpdateJob(editor, theirs.ID, 0, edited))
	n.ok(n.EnableJob(editor, theirs.ID))
	edited.Params["input"] = "Other."
	forbidden(n.UpdateJob(editor, theirs.ID, 0, edited))
	n.must(n.DeleteJob(editor, theirs.ID))
	forbidden(n.UndeleteJob(editor, theirs.ID, ""))
	n.ok(n.UndeleteJob(n.ctx, theirs.ID, ""))
	n.ok(n.UpdateJob(editor, theirs.ID, 0, jobOf("renamed", "shared")))
	forbidden(n.RestoreVersion(editor, theirs.ID, 1, 0, nil))
}

func TestADisabledOrMissingAgentStopsItsJobs(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	a := n.addAgent("a", model)
	d := jobOf("j", "a")
	d.MaxRetries = 2
	j := n.addJob(d)
	n.must(n.agents.SetEnabled(n.ctx, a.ID, false))

	disabled := n.refused(problem.Invalid, `params.agent: the agent "a" is disabled`)
	disabled(n.CreateJob(n.ctx, jobOf("other", "a")))
	disabled(n.EnableJob(n.ctx, j.ID))
	if got := n.outcome(n.begin(j.ID)); got.Error != `the agent "a" is disabled` || got.Attempt != 1 || len(model.Requests()) > 0 {
		t.Errorf("got %+v", got)
	}
	testserver.Eventually(t, "the job is paused", func() bool {
		_, err := n.ChangePause(n.ctx, j.ID, 0, scheduler.Pause{Until: n.Now().Add(100 * time.Millisecond)})
		return err == nil
	})
	testserver.Eventually(t, "the pause has ended", func() bool { return n.job(j.ID).DisabledUntil.IsZero() })
	if got := n.job(j.ID); got.Enabled || !strings.Contains(got.DisabledReason, "is disabled") {
		t.Errorf("got %+v", got)
	}

	n.must(n.DeleteJob(n.ctx, j.ID))
	disabled(n.UndeleteJob(n.ctx, j.ID, ""))
	n.must(n.agents.Delete(n.ctx, a.ID))
	missing := n.refused(problem.Invalid, `there is no agent named "a"`)
	n.ok(n.UndeleteJob(n.ctx, j.ID, ""))
	n.refused(problem.Invalid, "no agent is bound")(n.EnableJob(n.ctx, j.ID))
	missing(n.CreateJob(n.ctx, jobOf("other", "a")))
	n.refused(problem.Invalid, "params.agent: is required")(n.CreateJob(n.ctx, jobOf("other", " ")))
}

func TestUnbindingKeepsTheJobAndFreesTheAgent(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	a, b := n.addAgent("a", model), n.addAgent("a b", model)
	j := n.addJob(jobOf("j", "A"))
	n.ok(n.EnableJob(n.ctx, j.ID))
	n.refused(problem.Conflict, "1 job is bound")(nil, n.agents.Delete(n.ctx, a.ID))
	n.refused(problem.NotFound, "not bound")(nil, n.agents.Unbind(n.ctx, b.ID, j.ID))

	n.must(n.agents.Unbind(n.ctx, a.ID, j.ID))
	unbound := n.job(j.ID)
	if unbound.Enabled || fmt.Sprint(unbound.Params) != "map[input:Write.]" {
		t.Errorf("got %+v", unbound)
	}
	n.refused(problem.Invalid, "no agent is bound")(n.EnableJob(n.ctx, j.ID))
	holds(t, n.outcome(n.begin(j.ID)).Error, "no agent is bound")
	unbound.Description = "It can still be edited."
	n.ok(n.UpdateJob(n.ctx, j.ID, 0, unbound.Definition))

	n.must(n.agents.Bind(n.ctx, b.ID, j.ID))
	n.must(n.agents.Delete(n.ctx, a.ID))
	holds(t, n.outcome(n.begin(j.ID)).Result, "Done.")
}

func TestJobsFollowARename(t *testing.T) {
	n := start(t)
	goOn := make(chan struct{})
	a := n.addAgent(`<"日报" 100%_\>`, modeltest.Start(t, func(s *modeltest.Stream) {
		select {
		case <-goOn:
			modeltest.Answer("Done.")(s)
		case <-s.Context.Done():
		}
	}))
	j := n.addJob(jobOf("j", a.Name))
	n.ok(n.EnableJob(n.ctx, j.ID))
	running := n.begin(j.ID)
	a.Name = "digest"
	n.refused(problem.Conflict, "name: cannot change until")(n.agents.Update(n.ctx, a.ID, a.Version, a.Definition))
	close(goOn)
	holds(t, n.outcome(running).Result, "Done.")

	n.ok(n.agents.Update(n.ctx, a.ID, a.Version, a.Definition))
	if got := n.job(j.ID); !got.Enabled || got.Params["agent"] != "digest" || got.Version == j.Version {
		t.Errorf("got %+v", got)
	}
	holds(t, n.outcome(n.begin(j.ID)).Result, "Done.")
}

func TestNoRaceLeavesAJobWithoutItsAgent(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	for round := range 30 {
		name := fmt.Sprint("a", round)
		a := n.addAgent(name, model)
		var bound, deleted error
		var both sync.WaitGroup
		both.Go(func() { _, bound = n.CreateJob(n.ctx, jobOf(name, name)) })
		both.Go(func() { deleted = n.agents.Delete(n.ctx, a.ID) })
		both.Wait()
		if (bound == nil) == (deleted == nil) {
			t.Fatalf("exactly one should have been refused: binding gave %v, deleting gave %v", bound, deleted)
		}
	}
}
