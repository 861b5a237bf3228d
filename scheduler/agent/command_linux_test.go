package agent_test

import (
	"fmt"
	"testing"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/builtin"
)

func TestADeclaredCommandIsATool(t *testing.T) {
	t.Setenv("DISK_TOKEN", "not-for-the-model")
	commands, err := builtin.Commands(map[string]builtin.Command{
		"disk": {
			Argv: []string{"/bin/sh", "-c", `echo "$1 is full"; echo "by $DISK_TOKEN"`, "disk"}, Description: "Check a disk", Tool: true,
			PassEnv: []string{"DISK_TOKEN"}, Params: []builtin.CommandParam{{Name: "path", Required: true, Positional: true}},
		},
		"wipe": {Argv: []string{"/bin/true"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	n := start(t, commands...)
	call := func(arguments string) modeltest.Call {
		return modeltest.Call{Name: "command_disk", Arguments: arguments}
	}
	model := modeltest.Start(t, modeltest.CallTools(call(`{"path":"/var; $(id)"}`), call(`{"path":"--all"}`)), modeltest.Answer("Full."))
	a := n.addAgent("a", model, func(d *agent.Definition) { d.Tools = []string{"command.disk"} })
	got := n.outcome(n.begin(n.addJob(jobOf("j", "a")).ID))
	holds(t, got.Result, "Full.")
	second := model.Requests()[1]
	if told := second.Messages[2].Content; told != "/var; $(id) is full\nby [secret]" {
		t.Errorf("the model was told %q", told)
	}
	holds(t, string(second.Messages[3].Content), "must not start with a dash")
	holds(t, string(second.Tools[0].Function.Parameters), `"required":["path"]`)
	holds(t, n.log(got.ID), "is full")

	a.Tools = []string{"command.wipe"}
	n.refused(problem.Invalid, `"command.wipe" is not`)(n.agents.Update(n.ctx, a.ID, 0, a.Definition))
	_, err = builtin.Commands(map[string]builtin.Command{"bare": {Argv: []string{"/bin/true"}, Tool: true}})
	holds(t, fmt.Sprint(err), "commands.bare.description: a tool needs one")
}
