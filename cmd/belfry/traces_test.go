//go:build integration

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/internal/harness/tracetest"
)

// The command prints its traceparent. While there is a file "hold", it then waits.
const tellsAndHolds = `argv: [sh, -c, 'echo "in $TRACEPARENT"; while [ -e hold ]; do sleep 0.1; done']`

func TestCommandsOnANodeAndOnAWorkerAreInTheirAttemptsSpans(t *testing.T) {
	collector := tracetest.StartCollector(t)
	s := newShell(t)
	s.write("node.yaml", "commands:\n  near:\n    dir: "+s.dir+"\n    "+tellsAndHolds+"\n")
	s.write("worker.yaml", "commands:\n  far:\n    "+tellsAndHolds+"\n")
	token := s.adminToken()
	s.run(password, "user", "add", "fleet", "--role", "worker")
	workerToken := strings.TrimSpace(s.run("", "token", "create", "fleet"))
	traced := s.with(append(collector.Environment(),
		"OTEL_SERVICE_NAME=jobs", "OTEL_RESOURCE_ATTRIBUTES=deployment.environment.name=test", "OTEL_EXPORTER_OTLP_HEADERS=x-key=hunter2")...)
	serve := func() *server {
		srv := traced.serve("--config", "node.yaml", "--lease", "2s")
		srv.token = token
		return srv
	}
	srv := serve()
	s.with("BELFRY_TOKEN="+workerToken).start("", "worker", "--server", srv.url, "--config", "worker.yaml")
	testserver.Eventually(t, "the worker has come", func() bool { return strings.Contains(srv.api("GET", "/handlers", ""), "command.far") })

	for _, name := range []string{"near", "far"} {
		srv.create("/jobs", `{"name": "`+name+`", "handler": "command.`+name+`", "schedule": {"kind": "manual"}}`)
		id := srv.runNamed(name)
		span := collector.Attempt(id, 1)
		srv.logs(id, "in "+span.Traceparent())
		got := []string{span.Resource["service.name"], span.Resource["deployment.environment.name"], span.Header.Get("x-key"), span.Attributes["process.exit.code"]}
		if strings.Join(got, " ") != "jobs test hunter2 0" {
			t.Errorf("got %+v", span)
		}
	}

	t.Log("The span of an attempt whose node died comes from the node that takes over.")
	s.write("hold", "")
	id := srv.runNamed("near")
	srv.logs(id, "in 00-")
	srv.End(os.Kill)
	s.must(os.Remove(s.dir + "/hold"))
	srv = serve()
	lost, again := collector.Attempt(id, 1), collector.Attempt(id, 2)
	if lost.Attributes["belfry.outcome"] != "LOST" || !lost.Failed || again.TraceID != lost.TraceID {
		t.Errorf("got %+v, and then %+v", lost, again)
	}
	s.hasOnce(srv.logOf(id), lost.Traceparent(), again.Traceparent())
}

func TestACollectorThatNeverAnswersHoldsUpNeitherJobsNorAShutdown(t *testing.T) {
	asked := make(chan struct{}, 100)
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		asked <- struct{}{}
		<-t.Context().Done()
	}))
	t.Cleanup(silent.Close)
	// The queue is full after two spans, and no request to the collector times out within the test.
	s := newShell(t, "OTEL_EXPORTER_OTLP_ENDPOINT="+silent.URL, "OTEL_BSP_MAX_QUEUE_SIZE=1",
		"OTEL_EXPORTER_OTLP_TIMEOUT=3600000", "OTEL_BSP_EXPORT_TIMEOUT=3600000")
	s.write("node.yaml", "commands:\n  near:\n    "+tellsAndHolds+"\n")
	token := s.adminToken()
	srv := s.serve("--config", "node.yaml")
	srv.token = token
	srv.create("/jobs", `{"name": "near", "handler": "command.near", "schedule": {"kind": "manual"}}`)
	for range 5 {
		srv.ends(srv.runNamed("near"), "SUCCESS")
		testserver.Eventually(t, "the collector has been asked", func() bool { return len(asked) > 0 })
	}
	srv.stop()
	s.hasOnce(srv.stderr.String(), "the collector did not take the last spans in time")
}

func TestVariablesThatCannotBeUsedLeaveTracingOffAndJobsRunning(t *testing.T) {
	collector := tracetest.StartCollector(t)
	s := newShell(t, append(collector.Environment(), "OTEL_EXPORTER_OTLP_PROTOCOL=grpc")...)
	token := s.adminToken()
	srv := s.serve("--demo")
	srv.token = token
	srv.create("/jobs", `{"name": "near", "handler": "demo.noop", "schedule": {"kind": "manual"}}`)
	srv.ends(srv.runNamed("near"), "SUCCESS")
	srv.stop()
	s.hasOnce(srv.stderr.String(), "tracing is off", "OTEL_EXPORTER_OTLP_PROTOCOL")
	if got := collector.Received(); got != "" {
		t.Errorf("the collector got %q", got)
	}
}
