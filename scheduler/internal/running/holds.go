package running

import (
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

const following = "following this node's executions"

// followHolds keeps the node's attempts in step with what SQL says that it holds. That one comparison
// delivers cancels, stops handlers whose executions were taken over, and finds the executions that the
// node holds without running them: manual runs, and those whose transaction committed although
// the node never got the reply.
func (r *Runner) followHolds(ctx context.Context) {
	for loop.Pause(ctx, r.clock, pollInterval, r.Cluster.Notices.Holds.Signal) {
		if r.Cluster.ReachesSQL() {
			r.Cluster.Report(following, r.Cluster.CallSQL(ctx, r.compareHolds))
		}
	}
}

func (r *Runner) compareHolds(ctx context.Context) error {
	// The attempts are listed before the query, so that each of them was stored before it too.
	unconfirmed := r.attempts.started()
	rows, err := r.Cluster.Store.Session(ctx).TakenBy(r.Cluster.ID)
	if err != nil {
		return err
	}
	var idle []store.QueueKey
	for i := range rows {
		row := &rows[i]
		if a := unconfirmed[row.Hold()]; a != nil {
			delete(unconfirmed, row.Hold())
			if row.Cancelled {
				a.cancel(job.ErrCancelled)
			}
		} else if r.attempts.find(row.ExecutionID) == nil {
			idle = append(idle, row.QueueKey)
		} else if row.Cancelled {
			r.Cluster.Notices.Holds.Raise() // Its attempt started during the query, and the next look cancels it.
		}
	}
	for _, a := range unconfirmed {
		a.cancel(job.ErrLeaseLost)
	}
	r.heldIdle.Store(int64(len(idle)))
	for part := range slices.Chunk(idle, store.BatchSize) {
		if err := r.adopt(ctx, part); err != nil {
			return err
		}
	}
	return nil
}

// adopt starts executions that this node holds and is not running, or else puts them back in the
// queue. Only a manual run stays to wait for a slot, since it counts against the node's limit on those.
func (r *Runner) adopt(ctx context.Context, keys []store.QueueKey) error {
	launch := r.NewLaunch()
	defer launch.Abandon()
	var changed []*store.Work
	requeued := false
	err := r.Cluster.WriteHistory(ctx, following, func(session *store.Session) error {
		launch.Abandon()
		rows, err := session.LockQueueRows(keys)
		if err != nil {
			return err
		}
		// An attempt is listed from before its row is committed until after its ending is. So a locked row
		// that is this node's, and has no attempt, is not about to get one.
		works, err := session.WithExecutions(slices.DeleteFunc(rows, func(row store.QueueRow) bool {
			return row.Owner != r.Cluster.ID || r.attempts.find(row.ExecutionID) != nil
		}))
		if err != nil {
			return err
		}
		gate, err := queue.OpenGate(session, r.clock.Millis())
		if err != nil {
			return err
		}
		changed = nil
		for _, work := range works {
			wasRunning := work.Execution.Status == store.Running
			if wasRunning {
				queue.TakeBackAttempt(work)
			}
			mayRun := !work.Cancelled && r.Cluster.ReachesStores() && !r.Cluster.Leaving() && r.Catalog.CanTake(work) && gate.Admits(work)
			switch {
			case mayRun && launch.TryBegin(gate, work):
			case mayRun && !wasRunning:
				r.attempts.manualRunWaits.Store(true)
				continue
			default:
				queue.LetGo(work)
				requeued = true
			}
			changed = append(changed, work)
		}
		_, err = r.Queue.Save(session, changed)
		return err
	})
	if err != nil {
		return err
	}
	r.heldIdle.Add(-int64(len(changed)))
	launch.Start()
	if requeued {
		r.Cluster.Notices.Queue.SendSoon()
	}
	return nil
}
