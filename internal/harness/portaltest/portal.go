// Package portaltest runs a whole node in a test's own process, for tests of its pages.
package portaltest

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net/http/httptest"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/handlers"
	"github.com/belfry/belfry/internal/app/node"
	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/openid"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/executor"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Password is that of every user that AddUser makes.
const Password = "a long enough password"

// Options say how a node differs from a plain one with the demo handlers and fresh stores.
type Options struct {
	NoAgents    bool
	Stores      *stores.Stores // To join another node.
	Node        string
	BasePath    string
	ReadOnly    bool
	ManualRuns  int
	Lease       time.Duration
	Definitions []job.Definition
	Access      []rbac.Option
	Executors   executor.Settings
	Host        handlers.Host
	SSO         openid.Settings
	Outbound    outbound.Settings
	PublicURL   string    // With the base path.
	ProcessLog  io.Writer // Gets every level. By default the test's output gets the warnings.

	TracerProvider trace.TracerProvider
}

// Portal is a running node.
type Portal struct {
	*node.Node
	URL string // With the base path.

	t *testing.T
}

// Start runs a node until the test ends.
func Start(t *testing.T, options Options) *Portal {
	t.Helper()
	if options.Stores == nil {
		options.Stores = testserver.Open(t)
	}
	log := slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})
	if options.ProcessLog != nil {
		log = slog.NewTextHandler(options.ProcessLog, &slog.HandlerOptions{Level: slog.LevelDebug})
	}
	wired, err := node.Wire(t.Context(), options.Stores, node.Config{
		Scheduler: scheduler.Config{
			Node: cmp.Or(options.Node, "node-1"), ReadOnly: options.ReadOnly, ManualRuns: options.ManualRuns, Grace: 1,
			Lease: cmp.Or(options.Lease, time.Minute), // A machine that stalls under load must not look like a node that died.

			TracerProvider: options.TracerProvider,
		},
		NoAgents: options.NoAgents, Access: options.Access, BasePath: options.BasePath, Executors: options.Executors,
		Host: options.Host, SSO: options.SSO, Outbound: options.Outbound, PublicURL: options.PublicURL, Log: slog.New(log),
	}, append(builtin.Demo(), options.Definitions...)...)
	p := &Portal{Node: wired, t: t}
	p.Must(err)

	stopped := make(chan error, 1)
	go func() { stopped <- wired.Run(t.Context()) }()
	listener := httptest.NewServer(wired)
	p.URL = listener.URL + options.BasePath
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
		listener.Close()
	})
	testserver.Eventually(t, "the node is ready", func() bool { return p.Scheduler.Health().Ready })
	return p
}

// Must fails the test on an error.
func (p *Portal) Must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// As gives a context in which changes are made in a user's name.
func (p *Portal) As(name string) context.Context {
	return audit.WithActor(p.t.Context(), audit.Actor{Name: name, Via: audit.CLI})
}

// AddUser makes a user whose password is Password.
func (p *Portal) AddUser(name string, roles ...string) rbac.User {
	p.t.Helper()
	return p.AddUserWith(name, rbac.ForAllGroups(roles...)...)
}

// AddUserWith is AddUser with grants, which may be for some groups only.
func (p *Portal) AddUserWith(name string, grants ...rbac.Grant) rbac.User {
	p.t.Helper()
	user, err := p.Access.AddUser(p.As("dana"), rbac.NewUser{Name: name, Password: Password, Grants: grants})
	p.Must(err)
	return user
}

// AddJob makes a disabled job that runs by hand, unless a change says otherwise.
func (p *Portal) AddJob(name, handler string, values params.Values, changes ...func(*scheduler.Definition)) scheduler.Job {
	p.t.Helper()
	definition := scheduler.NewDefinition()
	definition.Name, definition.Handler, definition.Params = name, handler, values
	definition.Schedule = schedule.Spec{Kind: schedule.Manual}
	for _, change := range changes {
		change(&definition)
	}
	added, err := p.Scheduler.CreateJob(p.As("dana"), definition)
	p.Must(err)
	return added
}

// Begin runs a job now.
func (p *Portal) Begin(id scheduler.ID) scheduler.Execution {
	p.t.Helper()
	execution, err := p.Scheduler.RunNow(p.As("dana"), id, nil)
	p.Must(err)
	return execution
}

// Run runs a job now, and waits for its outcome.
func (p *Portal) Run(id scheduler.ID) scheduler.Execution {
	p.t.Helper()
	execution := p.Begin(id)
	testserver.Eventually(p.t, "the execution has finished", func() bool {
		var err error
		execution, err = p.Scheduler.Execution(p.t.Context(), execution.ID)
		p.Must(err)
		return execution.Status.Finished()
	})
	return execution
}

// AddStep makes an enabled job that runs after others.
func (p *Portal) AddStep(name, handler string, values params.Values, when schedule.Condition, upstream ...scheduler.Job) scheduler.Job {
	p.t.Helper()
	var refs []schedule.JobRef
	for _, j := range upstream {
		refs = append(refs, schedule.JobRef{ID: int64(j.ID)})
	}
	added := p.AddJob(name, handler, values, func(d *scheduler.Definition) {
		d.Schedule = schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: when}
	})
	enabled, err := p.Scheduler.EnableJob(p.As("dana"), added.ID)
	p.Must(err)
	return enabled
}

// RunWorkflow runs a root now, and waits until all of its steps have ended.
func (p *Portal) RunWorkflow(id scheduler.ID) (run scheduler.WorkflowRun) {
	p.t.Helper()
	root := p.Begin(id)
	testserver.Eventually(p.t, "the run has ended", func() bool {
		var err error
		run, err = p.Scheduler.WorkflowRun(p.t.Context(), root.ID)
		p.Must(err)
		return run.Status != scheduler.Running
	})
	return run
}
