package transfer_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/transfer"
)

type sendParams struct {
	URL     string            `json:"url"`
	Count   int               `json:"count"`
	Loud    bool              `json:"loud"`
	Body    string            `json:"body" multiline:"true"`
	Headers map[string]string `json:"headers" masked:"true"`
	Token   job.Secret        `json:"token" sentto:"url"`
}

var send = job.NewHandler("test.send", "Send", func(context.Context, sendParams) error { return nil })

// site is an installation with no node running.
type site struct {
	*testing.T
	*scheduler.Scheduler
	stores *stores.Stores
}

func newSite(t *testing.T, definitions ...job.Definition) site {
	t.Helper()
	t.Parallel()
	cfg := testserver.Stores(t)
	cfg.SecretKey = seal.NewKey()
	return site{T: t, stores: testserver.Connect(t, cfg)}.with(append(definitions, send)...)
}

// with is the same installation, as a program with these handlers sees it.
func (s site) with(definitions ...job.Definition) site {
	s.Helper()
	var err error
	s.Scheduler, err = scheduler.New(s.stores, scheduler.Config{Grace: 1}, definitions...)
	s.ok(err)
	return s
}

func (s site) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) refused(err error, kind problem.Kind, says string) {
	s.Helper()
	if !problem.Is(err, kind) || !strings.Contains(err.Error(), says) {
		s.Fatalf("got %v, want a refusal of kind %d that says %q", err, kind, says)
	}
}

func (s site) equal(got, want string) {
	s.Helper()
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		s.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func (s site) holds(text string, pieces ...string) {
	s.Helper()
	for _, piece := range pieces {
		if !strings.Contains(text, piece) {
			s.Fatalf("%q is not in:\n%s", piece, text)
		}
	}
}

func (s site) sample(name string) string {
	s.Helper()
	content, err := os.ReadFile("testdata/" + name)
	s.ok(err)
	return string(content)
}

func (s site) try(text string, options transfer.Options) (*transfer.Plan, error) {
	return transfer.NewPlan(s.Context(), s.Scheduler, strings.NewReader(text), options)
}

func (s site) plan(text string, options transfer.Options) *transfer.Plan {
	s.Helper()
	plan, err := s.try(text, options)
	s.ok(err)
	return plan
}

func (s site) apply(text string, options transfer.Options) string {
	s.Helper()
	outcome, err := s.plan(text, options).Apply(s.Context(), transfer.Choices{})
	s.ok(err)
	return outcome.Phrase().String()
}

func (s site) export(mayEdit bool, ids ...string) string {
	s.Helper()
	var out strings.Builder
	may := authority.Reader(authority.AllGroups())
	if mayEdit {
		may.EditJobs = authority.AllGroups()
	}
	ctx := authority.With(s.Context(), may)
	s.ok(transfer.Export(ctx, s.Scheduler, ids, &out))
	return out.String()
}

func (s site) text(plan *transfer.Plan) string {
	s.Helper()
	var out strings.Builder
	s.ok(plan.WriteText(&out))
	s.ok(plan.WriteJSON(&out, false))
	return out.String()
}

func (s site) named(name string) scheduler.Job {
	s.Helper()
	found, err := s.Jobs(s.Context(), scheduler.JobFilter{Search: name})
	s.ok(err)
	if len(found.Items) != 1 {
		s.Fatalf("%d jobs are named %s", len(found.Items), name)
	}
	return found.Items[0]
}

// outline gives a line for each item, without its line number or wording.
func outline(plan *transfer.Plan) string {
	var out strings.Builder
	for _, item := range plan.Items {
		d := item.Job()
		values, _ := json.Marshal(d.Params)
		fmt.Fprintf(&out, "%s %s/%s %q %s %s [%s %s %s %s] %s %s retries=%d timeout=%s on=%t notes=%d\n",
			item.Action, d.Group, d.Name, d.Description, d.Handler, values, d.Schedule.Kind, d.Schedule.Cron, d.Schedule.Every, d.Schedule.Zone,
			d.Overlap, d.Misfire, d.MaxRetries, d.Timeout, item.Enabled(), len(item.Notes()))
	}
	return out.String()
}

// jobs is a file of manual jobs, each given as the rest of a flow mapping.
func jobs(entries ...string) string {
	var text strings.Builder
	text.WriteString("version: 1\njobs:\n")
	for _, entry := range entries {
		text.WriteString("- {handler: test.send, schedule: {kind: manual}, " + entry + "}\n")
	}
	return text.String()
}
