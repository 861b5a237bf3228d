package queue_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/jonboulle/clockwork"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/coord"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// One side enqueues as fast as the other ends the lock's holder, so the lock is often freed just as another comes.
func TestTheLockReachesEveryExecutionInOrder(t *testing.T) {
	const count = 200
	stores := store.New(testserver.Open(t))
	q := queue.New(coord.NewClock(clockwork.NewRealClock()), &catalog.Catalog{})
	q.WakeTakers = func() {}
	manual, err := schedule.Parse(schedule.Spec{Kind: schedule.Manual})
	if err != nil {
		t.Fatal(err)
	}
	j := &catalog.Job{ID: 1, Need: "need", Policy: "{}", Schedule: manual, ForbidsOverlap: true}

	enqueued := make(chan error, 1)
	go func() {
		var failures error
		for id := range store.ID(count) {
			failures = errors.Join(failures, stores.Transact(t.Context(), func(session *store.Session) error {
				return q.EnqueueInTurn(session, j, queue.NewWork(j, id+1, int64(id)+1))
			}))
		}
		enqueued <- failures
	}()
	var ended []store.ID
	for allEnqueued := false; len(ended) < count; {
		var held []store.QueueRow
		err := stores.Transact(t.Context(), func(session *store.Session) (err error) {
			if held, err = session.LockQueueRows([]store.QueueKey{{JobID: j.ID}}); err != nil {
				return err
			}
			return q.Cancel(session, held)
		})
		switch {
		case err != nil:
			t.Fatal(err)
		case len(held) > 0:
			ended = append(ended, held[0].ExecutionID)
		case allEnqueued:
			t.Fatalf("%d executions wait for a lock that nobody holds", count-len(ended))
		default:
			allEnqueued = len(enqueued) > 0
		}
	}
	if err := <-enqueued; err != nil || !slices.IsSorted(ended) {
		t.Fatalf("they ended in the order %v, with the error %v", ended, err)
	}
}
