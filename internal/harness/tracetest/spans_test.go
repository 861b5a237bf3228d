package tracetest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/builtin"
	"github.com/belfry/belfry/scheduler/job"
	"github.com/belfry/belfry/scheduler/params"
)

func TestEachAttemptIsASpanThatHoldsNothingPrivate(t *testing.T) {
	type private struct {
		Customer string     `json:"customer"`
		Key      job.Secret `json:"key"`
	}
	leaky := job.NewHandler("leaky", "Quotes all that it has", func(ctx context.Context, p private) error {
		run := job.From(ctx)
		_, inner := trace.SpanFromContext(ctx).TracerProvider().Tracer("test").Start(ctx, "inner")
		inner.End()
		run.SetResult("canary result")
		if run.Attempt == 1 {
			return fmt.Errorf("canary error of %s with %s and %s", p.Customer, p.Key.Reveal(), run.Item)
		}
		return nil
	})
	config := testserver.Stores(t)
	config.SecretKey = seal.NewKey()
	s := start(t, StartCollector(t), portaltest.Options{Stores: testserver.Connect(t, config), Definitions: []job.Definition{leaky}})
	j := s.AddJob("settle", "leaky", params.Values{"customer": "canary param", "key": "canary secret"}, func(d *scheduler.Definition) {
		d.Group, d.MaxRetries, d.RetryInterval, d.FanOut.Items = "billing", 1, time.Millisecond, []string{"canary item"}
	})
	e := s.Run(j.ID)

	first, second := s.Attempt(e.ID.String(), 1), s.Attempt(e.ID.String(), 2)
	want := map[string]string{
		"belfry.job.id": j.ID.String(), "belfry.job.name": "settle", "belfry.group": "billing", "belfry.handler": "leaky",
		"belfry.execution.id": e.ID.String(), "belfry.trigger": "manual", "belfry.due_time": e.ScheduledAt.UTC().Format(protocol.TimeLayout),
		"belfry.attempt": "1", "belfry.outcome": "RETRY", "belfry.node": "node-1", "belfry.part.index": "0", "belfry.part.count": "1",
	}
	if !maps.Equal(first.Attributes, want) || !first.Failed || first.Name != "billing/settle" || first.Resource["service.name"] != "belfry" {
		t.Errorf("the first attempt is %+v", first)
	}
	if second.Attributes["belfry.outcome"] != "SUCCESS" || second.Failed || second.TraceID != first.TraceID || second.ID == first.ID {
		t.Errorf("the second attempt is %+v", second)
	}
	inner := s.Expect(2, "belfry.attempt", "")
	same(t, "the parents of the handler's own spans", inner[0].ParentID+inner[1].ParentID, first.ID+second.ID)
	same(t, "a handler's span has the attempt's id", inner[0].ID == first.ID, false)
	same(t, "something private was sent", strings.Contains(s.Received(), "canary"), false)
	same(t, "stored traceparents", storedTraceparents(s.Portal), 0)
}

func TestARunsStepsAndPartsShareATraceAcrossNodes(t *testing.T) {
	s := start(t, StartCollector(t), portaltest.Options{Definitions: []job.Definition{tell}})
	elsewhere := job.NewHandler("elsewhere", "Only the other node has it", func(context.Context, struct{}) error { return nil })
	start(t, s.Collector, portaltest.Options{Stores: s.Stores, Node: "node-2", Definitions: []job.Definition{elsewhere}})
	root := s.AddJob("root", "tell", nil, everySecond)
	testserver.Eventually(t, "the other node's handler is known", func() bool {
		_, err := s.Scheduler.Handler(t.Context(), "elsewhere")
		return err == nil
	})
	step := s.AddStep("step", "elsewhere", nil, "", root)
	step.FanOut.Shards = 2
	_, err := s.Scheduler.UpdateJob(s.As("dana"), step.ID, 0, step.Definition)
	s.Must(err)

	t.Log("A run that a request asked for is under that request.")
	var asked struct{ ID string }
	apiOf(t, s.Portal)(s.Portal, "/jobs/"+root.ID.String()+"/run", caller, "{}", &asked)
	for _, span := range s.Expect(3, "belfry.run.id", asked.ID) {
		isUnderCaller(t, span)
	}
	s.Expect(2, "belfry.run.id", asked.ID, "belfry.node", "node-2")
	same(t, "the handler's context", outcomeOf(t, s.Portal, idOf(t, asked.ID)).Result, s.Attempt(asked.ID, 1).Traceparent())

	t.Log("Each due time has a trace of its own, which takes no storage.")
	_, err = s.Scheduler.EnableJob(s.As("dana"), root.ID)
	s.Must(err)
	var roots []Span
	testserver.Eventually(t, "two due times have run", func() bool {
		roots = s.Spans("belfry.job.name", "root", "belfry.trigger", "schedule")
		return len(roots) >= 2
	})
	for _, span := range s.Expect(3, "belfry.run.id", roots[0].Attributes["belfry.execution.id"]) {
		same(t, "the trace and parent of "+span.Name, span.TraceID+span.ParentID, roots[0].TraceID)
	}
	same(t, "two due times share a trace", roots[0].TraceID == roots[1].TraceID, false)
	same(t, "stored traceparents", storedTraceparents(s.Portal), 1)
}

func TestATaskIsUnderTheSpanThatEnqueuedIt(t *testing.T) {
	s := start(t, StartCollector(t), portaltest.Options{Definitions: []job.Definition{tell}})
	inCaller := tracing.WithTraceparent(s.As("shop"), caller)
	earlier := tracing.WithTraceparent(s.As("shop"), "00-11111111111111111111111111111111-2222222222222222-01")
	_, err := s.Scheduler.Enqueue(earlier, scheduler.TaskSpec{Handler: "tell", Key: "k", At: time.Now().Add(time.Hour)})
	s.Must(err)
	tasks, err := s.Scheduler.Enqueue(inCaller, scheduler.TaskSpec{Handler: "tell"}, scheduler.TaskSpec{Handler: "tell", Key: "k", OnConflict: scheduler.ReplaceTask})
	s.Must(err)
	for _, task := range tasks {
		span := s.Attempt(task.ID.String(), 1)
		isUnderCaller(t, span)
		same(t, "its name, trigger and job", span.Name+" "+span.Attributes["belfry.trigger"]+span.Attributes["belfry.job.id"], "tell task")
		same(t, "the handler's context", outcomeOf(t, s.Portal, task.ID).Result, span.Traceparent())
		s.Must(s.Scheduler.DeleteExecution(s.As("dana"), task.ID))
	}
	same(t, "traceparents that outlast their executions", storedTraceparents(s.Portal), 0)

	apiOf(t, s.Portal)(s.Portal, "/tasks", caller, `{"handler": "demo.noop"}`, nil)
	isUnderCaller(t, s.Expect(1, "belfry.handler", "demo.noop")[0])
}

func TestACallersChoiceNotToSampleHoldsAndAMalformedHeaderIsIgnored(t *testing.T) {
	s := start(t, StartCollector(t), portaltest.Options{Definitions: []job.Definition{tell}})
	post, path := apiOf(t, s.Portal), "/jobs/"+s.AddJob("tell", "tell", nil).ID.String()+"/run"
	var unsampled, malformed struct{ ID string }
	post(s.Portal, path, strings.TrimSuffix(caller, "01")+"00", "{}", &unsampled)
	if told := outcomeOf(t, s.Portal, idOf(t, unsampled.ID)).Result; !strings.HasPrefix(told, "00-"+callerTrace) || !strings.HasSuffix(told, "-00") {
		t.Errorf("the handler had %q", told)
	}
	post(s.Portal, path, caller[:20]+strings.Repeat("z", 500), "{}", &malformed)
	same(t, "the parent", s.Attempt(malformed.ID, 1).ParentID, "")
	s.Must(s.provider.ForceFlush(t.Context()))
	same(t, "spans of the unsampled run", len(s.Spans("belfry.execution.id", unsampled.ID)), 0)
}

func TestARequestCarriesItsAttemptsTraceparent(t *testing.T) {
	seen := make(chan string, 2)
	target := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header.Get("traceparent") }))
	defer target.Close()
	request, err := builtin.HTTPRequest([]string{target.URL})
	if err != nil {
		t.Fatal(err)
	}
	s := start(t, StartCollector(t), portaltest.Options{Definitions: []job.Definition{request}})
	e := s.Run(s.AddJob("ping", "http.request", params.Values{"url": target.URL}).ID)
	own := s.Run(s.AddJob("own", "http.request", params.Values{"url": target.URL, "headers": map[string]any{"traceparent": caller}}).ID)
	if len(seen) != 2 {
		t.Fatalf("the requests ended as %+v and %+v", e, own)
	}
	same(t, "the header", <-seen, s.Attempt(e.ID.String(), 1).Traceparent())
	same(t, "a job's own header", <-seen, caller)
}
