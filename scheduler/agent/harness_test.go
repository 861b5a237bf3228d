package agent_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/modeltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/agent"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

type salesParams struct {
	Region string     `json:"region" options:"eu,us,mars" required:"true"`
	Token  job.Secret `json:"token"`
}

func sales(ctx context.Context, p salesParams) error {
	if p.Region == "mars" {
		return job.Permanent(errors.New("no shops there"))
	}
	job.From(ctx).SetResult(p.Region + " sold 7 in " + job.From(ctx).ExecutionID)
	return nil
}

func nothing(context.Context, struct{}) error { return nil }

// node is a running scheduler with agents.
type node struct {
	*scheduler.Scheduler
	t      *testing.T
	stores *stores.Stores
	agents *agent.Service
	ctx    context.Context // An admin's.
}

func start(t *testing.T, more ...job.Definition) *node {
	t.Helper()
	return startOn(t, testserver.Open(t), "", more...)
}

func startOn(t *testing.T, st *stores.Stores, name string, more ...job.Definition) *node {
	t.Helper()
	n := &node{t: t, stores: st}
	n.ctx = n.as("admin")
	log := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	var err error
	n.Scheduler, n.agents, err = agent.NewScheduler(n.stores, scheduler.Config{Node: name, Grace: 1, Log: log}, append(more,
		job.NewHandler("shop.sales", "Count sales", sales, job.AsTool()),
		job.NewHandler("shop_sales", "Has the same name without dots", nothing, job.AsTool()),
		job.NewHandler("shop.close", "Is no tool", nothing))...)
	n.must(err)
	stopped := make(chan error, 1)
	go func() { stopped <- n.Run(t.Context()) }()
	t.Cleanup(func() { n.must(<-stopped) })
	testserver.Eventually(t, "the node is ready", func() bool { return n.Health().Ready })
	return n
}

func (n *node) as(roles ...string) context.Context {
	ctx := audit.WithActor(n.t.Context(), audit.Actor{Name: "dana", Via: audit.API})
	all := authority.AllGroups()
	return authority.With(ctx, authority.Authority{Roles: roles, Reach: all, ListHistory: all, AddJobs: all, AddTasks: all, EditJobs: all, GiveParams: all})
}

func (n *node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

// refused takes the error from a call's results.
func (n *node) refused(kind problem.Kind, text string) func(any, error) {
	return func(_ any, err error) {
		n.t.Helper()
		if !problem.Is(err, kind) || !strings.Contains(err.Error(), text) {
			n.t.Errorf("got %v, want a refusal of kind %d with %q", err, kind, text)
		}
	}
}

func (n *node) ok(_ any, err error) {
	n.t.Helper()
	n.must(err)
}

func (n *node) addAgent(name string, model *modeltest.Server, changes ...func(*agent.Definition)) agent.Agent {
	n.t.Helper()
	d := agent.Definition{Name: name, BaseURL: model.BaseURL, Model: "m", APIKey: new(modeltest.Key), Enabled: true}
	for _, change := range changes {
		change(&d)
	}
	added, err := n.agents.Create(n.ctx, d)
	n.must(err)
	return added
}

func jobOf(name, agentName string) scheduler.Definition {
	d := scheduler.NewDefinition()
	d.Name, d.Handler, d.Params = name, agent.HandlerKey, params.Values{"agent": agentName, "input": "Write."}
	d.Schedule, d.RetryInterval = schedule.Spec{Kind: schedule.Manual}, time.Millisecond
	return d
}

func (n *node) addJob(d scheduler.Definition) scheduler.Job {
	n.t.Helper()
	added, err := n.CreateJob(n.ctx, d)
	n.must(err)
	return added
}

func (n *node) job(id scheduler.ID) scheduler.Job {
	n.t.Helper()
	found, err := n.Job(n.ctx, id)
	n.must(err)
	return found
}

func (n *node) begin(id scheduler.ID) scheduler.ID {
	n.t.Helper()
	execution, err := n.RunNow(n.ctx, id, nil)
	n.must(err)
	return execution.ID
}

func (n *node) outcome(id scheduler.ID) (execution scheduler.Execution) {
	n.t.Helper()
	testserver.Eventually(n.t, "the execution has finished", func() bool {
		var err error
		execution, err = n.Execution(n.ctx, id)
		n.must(err)
		return execution.Status.Finished()
	})
	return execution
}

func (n *node) log(id scheduler.ID) string {
	n.t.Helper()
	lines, err := n.WholeLog(n.ctx, id, 1000, "")
	n.must(err)
	var text strings.Builder
	for _, line := range lines.Items {
		fmt.Fprintln(&text, line.Text)
	}
	return text.String()
}

func holds(t *testing.T, text string, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in %.2000q", piece, text)
		}
	}
}
