package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/transfer"
)

func TestAnImportKeepsToTheRulesOfBinding(t *testing.T) {
	n := start(t)
	model := modeltest.Start(t, modeltest.Answer("Done."))
	shared := n.addAgent("shared", model, func(d *agent.Definition) { d.Roles = []string{"editor"} })
	private := n.addAgent("private", model)
	n.addJob(jobOf("job-1", "shared"))
	n.addJob(jobOf("job-2", "private"))
	n.must(n.agents.Unbind(n.ctx, private.ID, n.addJob(jobOf("unbound", "private")).ID))
	var exported strings.Builder
	n.must(transfer.Export(n.ctx, n.Scheduler, nil, &exported))
	plan := func(ctx context.Context, file, want string) *transfer.Plan {
		t.Helper()
		p, err := transfer.NewPlan(ctx, n.Scheduler, strings.NewReader(file), transfer.Options{})
		n.must(err)
		var actions []transfer.Action
		for _, item := range p.Items {
			actions = append(actions, item.Action)
		}
		if got := fmt.Sprint(actions); got != want {
			t.Errorf("planned %s, want %s", got, want)
		}
		return p
	}

	editor, copies := n.as("editor"), strings.ReplaceAll(exported.String(), "job-", "copy-")
	plan(editor, exported.String(), "[unchanged unchanged unchanged]")
	plan(editor, copies, "[create blocked unchanged]")
	plan(editor, strings.ReplaceAll(exported.String(), "Write.", "Other."), "[update blocked update]")

	seen := plan(n.ctx, copies, "[create create unchanged]")
	n.must(n.agents.SetEnabled(n.ctx, shared.ID, false))
	if _, err := seen.Apply(n.ctx, transfer.Choices{}); !problem.Is(err, problem.Invalid) && !problem.Is(err, problem.Conflict) {
		t.Errorf("applying after the agent was disabled gave %v", err)
	}
	plan(n.ctx, copies, "[blocked create unchanged]")
}
