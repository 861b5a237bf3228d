//go:build integration

package tracetest

import (
	"testing"

	"github.com/belfry/belfry/internal/base/tracing"
	"github.com/belfry/belfry/internal/harness/portaltest"
	"github.com/belfry/belfry/scheduler"
)

func TestATaskFromTheCallersTransactionIsUnderTheCallersSpan(t *testing.T) {
	s := start(t, StartCollector(t), portaltest.Options{})
	application, err := s.Stores.DB.DB()
	s.Must(err)
	tx, err := application.BeginTx(t.Context(), nil)
	s.Must(err)
	defer tx.Rollback()
	_, err = s.Scheduler.EnqueueIn(tracing.WithTraceparent(s.As("shop"), caller), tx,
		scheduler.TaskSpec{Handler: "demo.noop"}, scheduler.TaskSpec{Handler: "demo.noop", Key: "order-1"})
	s.Must(err)
	s.Must(tx.Commit())
	for _, span := range s.Expect(2, "belfry.trigger", "task") {
		isUnderCaller(t, span)
	}
}
