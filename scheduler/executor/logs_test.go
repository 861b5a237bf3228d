package executor

import (
	"testing"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

func TestALossDoesNotWaitForTheLogOfASilentExecutor(t *testing.T) {
	if got := timeToCopy(t.Context(), &store.ExecutorRun{Ending: store.RunFailed, ToKill: true}); got != time.Second {
		t.Errorf("a lost run waits %s for its log, and must be noticed within a minute in all", got)
	}
	if got := timeToCopy(t.Context(), &store.ExecutorRun{Ending: store.RunFailed}); got != 30*time.Second {
		t.Errorf("a run that has reported waits %s for its log", got)
	}
}
