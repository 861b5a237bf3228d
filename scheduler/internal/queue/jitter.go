package queue

import (
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// PutOffByJitter delays the start of a new execution by its job's jitter for that due time.
func PutOffByJitter(work *store.Work, j *catalog.Job) {
	jitter := store.JitterAt(j.ID, work.Execution.ScheduledAt, j.Jitter)
	work.NotBefore += jitter
	work.ExpectedAt += jitter
}
