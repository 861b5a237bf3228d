//go:build integration

package tracetest

import (
	"testing"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/trace"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/job"
)

func TestWhatAClientAsksForIsUnderTheCallersSpanEvenThroughItsTransaction(t *testing.T) {
	config := testserver.Stores(t)
	s := start(t, StartCollector(t), portaltest.Options{Stores: testserver.Connect(t, config)})
	s.AddJob("report", "demo.noop", nil)
	connect := func(provider trace.TracerProvider) *belfry.Client {
		client, err := belfry.NewClient(belfry.Config{MySQL: config.MySQL, SecretKey: config.SecretKey, TracerProvider: provider, Log: quiet})
		s.Must(err)
		t.Cleanup(func() { s.Must(client.Close()) })
		return client
	}
	byVariables := connect(nil)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "")
	byProvider, off := connect(otel.GetTracerProvider()), connect(nil)
	inCaller := tracing.WithTraceparent(t.Context(), caller)

	application, err := s.Stores.DB.DB()
	s.Must(err)
	tx, err := application.BeginTx(t.Context(), nil)
	s.Must(err)
	defer tx.Rollback()
	_, err = byVariables.EnqueueTx(inCaller, tx, job.Task{Handler: "demo.noop"}, job.Task{Handler: "demo.noop", TaskOptions: job.TaskOptions{Key: "order-1"}})
	s.Must(err)
	s.Must(tx.Commit())
	_, err = byProvider.RunJob(inCaller, "default", "report")
	s.Must(err)
	for _, span := range s.Expect(3, "belfry.handler", "demo.noop") {
		isUnderCaller(t, span)
	}

	untied, err := off.Enqueue(inCaller, job.Task{Handler: "demo.noop"})
	s.Must(err)
	same(t, "the parent of a task from a client with tracing off", s.Attempt(untied.ID, 1).ParentID, "")
}
