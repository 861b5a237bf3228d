package tracetest

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

var quiet = slog.New(slog.DiscardHandler)

func TestTheVariablesSwitchTracingOnOrSayWhatIsWrong(t *testing.T) {
	url := StartCollector(t).URL
	for variables, want := range map[string]string{
		"": "off",
		"OTEL_TRACES_EXPORTER=otlp OTEL_SERVICE_NAME=jobs OTEL_EXPORTER_OTLP_PROTOCOL=grpc": "off",
		"OTEL_EXPORTER_OTLP_METRICS_ENDPOINT=URL":                                           "off",
		"ON OTEL_SDK_DISABLED=TRUE OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                        "off",
		"ON OTEL_TRACES_EXPORTER=none":                                                      "off",
		"ON OTEL_SDK_DISABLED=false OTEL_TRACES_EXPORTER=console,otlp":                      "on",
		"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=URL/v1/traces":                                  "on",
		"ON OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/json":  "on",
		"ON OTEL_EXPORTER_OTLP_PROTOCOL=grpc":                                               `OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" is not supported: use http/protobuf`,
		"ON OTEL_TRACES_EXPORTER=zipkin":                                                    `OTEL_TRACES_EXPORTER: "zipkin" is not supported`,
		"ON OTEL_TRACES_SAMPLER=xray":                                                       `OTEL_TRACES_SAMPLER: "xray" is not supported`,
		"ON OTEL_TRACES_SAMPLER=traceidratio OTEL_TRACES_SAMPLER_ARG=10%":                   `OTEL_TRACES_SAMPLER_ARG: "10%" must be a number from 0 to 1`,
		"ON OTEL_RESOURCE_ATTRIBUTES=prod":                                                  "OTEL_RESOURCE_ATTRIBUTES: must be key=value pairs",
		"OTEL_EXPORTER_OTLP_ENDPOINT=" + strings.TrimPrefix(url, "http://"):                 "OTEL_EXPORTER_OTLP_ENDPOINT: must be an http or https URL",
		"OTEL_EXPORTER_OTLP_ENDPOINT=URL?key=hunter2":                                       "OTEL_EXPORTER_OTLP_ENDPOINT: must have no user and no query",
	} {
		t.Run(want, func(t *testing.T) {
			setEnvironment(t, strings.Fields(strings.NewReplacer("ON ", "OTEL_EXPORTER_OTLP_ENDPOINT="+url+" ", "URL", url).Replace(variables))...)
			provider, err := tracing.FromEnvironment(t.Context(), "v1", quiet)
			t.Cleanup(provider.Close)
			got := "off"
			if err != nil {
				got = err.Error()
			} else if provider != nil {
				got = "on"
			}
			if !strings.HasPrefix(got, want) || strings.Contains(got, "hunter2") {
				t.Errorf("with %s: got %s", variables, got)
			}
		})
	}
}

func TestARatioSamplesWholeTraces(t *testing.T) {
	setEnvironment(t, "OTEL_TRACES_SAMPLER=parentbased_traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.5")
	s := start(t, StartCollector(t), portaltest.Options{Definitions: []job.Definition{tell}})
	root := s.AddJob("root", "tell", nil)
	s.AddStep("step", "tell", nil, "", root)
	seen := map[bool]string{}
	for len(seen) < 2 {
		id := s.RunWorkflow(root.ID).RootID
		sampled := strings.HasSuffix(outcomeOf(t, s.Portal, id).Result, "-01")
		if seen[sampled] = id.String(); sampled {
			s.Expect(2, "belfry.run.id", id.String())
		}
	}
	s.Must(s.provider.ForceFlush(t.Context()))
	same(t, "spans of a run that is not sampled", len(s.Spans("belfry.run.id", seen[false])), 0)
}

// runMounted runs an App until its one job has run, and reports whether the handler had a span.
func runMounted(t *testing.T, provider trace.TracerProvider) bool {
	hadSpan := make(chan bool, 100)
	tick := job.NewHandler("tick", "Tick", func(ctx context.Context, _ struct{}) error {
		hadSpan <- trace.SpanFromContext(ctx).IsRecording()
		return nil
	})
	app, err := belfry.New(belfry.Config{DataDir: testserver.Embedded(t).DataDir, TracerProvider: provider, OnSetupLink: func(string) {}, Log: quiet},
		tick, tick.SystemJob("ticker", job.Cron("* * * * * *", "UTC"), struct{}{}))
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- app.Run(ctx) }()
	testserver.Eventually(t, "the job has run", func() bool { return len(hadSpan) > 0 })
	stop()
	same(t, "the error of Run", <-stopped, nil)
	return <-hadSpan
}

func TestAMountedAppUsesTheProgramsProviderOrTheVariablesAndLeavesTheGlobalsAlone(t *testing.T) {
	global, propagator := otel.GetTracerProvider(), otel.GetTextMapPropagator()
	programs, named := StartCollector(t), StartCollector(t)
	setEnvironment(t, programs.Environment()...)
	own, err := tracing.FromEnvironment(t.Context(), "v1", quiet)
	if err != nil {
		t.Fatal(err)
	}
	defer own.Close()
	setEnvironment(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+named.URL, "OTEL_BSP_SCHEDULE_DELAY=3600000")

	same(t, "a span with the noop provider", runMounted(t, noop.NewTracerProvider()), false)
	same(t, "a span with the program's provider", runMounted(t, own), true)
	testserver.Eventually(t, "the program's collector has the span", func() bool { return len(programs.Spans("belfry.handler", "tick")) > 0 })
	_, later := own.Tracer("program").Start(t.Context(), "later")
	same(t, "the program's provider still works", later.IsRecording(), true)
	same(t, "what the variables' collector got", named.Received(), "")

	same(t, "a span with the variables", runMounted(t, nil), true)
	same(t, "it was sent by the time that Run returned", len(named.Spans("belfry.handler", "tick")) > 0, true)
	same(t, "the global provider", otel.GetTracerProvider(), global)
	same(t, "the global propagator", otel.GetTextMapPropagator(), propagator)
}
