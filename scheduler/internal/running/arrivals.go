package running

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Nothing announces the commit of an application's transaction, so every node looks for arrivals by polling.

// lookPause is the time between two looks. The arrivals that gather during it share a transaction.
const lookPause = 40 * time.Millisecond

const admitting = "admitting tasks"

// arrivalsWatch is the state of the loop that moves arrivals to the queue.
type arrivalsWatch struct {
	*Runner
	// newestFirst changes with each full batch, so that one application's flood does not hold up the others' tasks.
	newestFirst bool
}

func (r *Runner) admitArrivals(ctx context.Context) {
	if !r.Cluster.Store.SharesTransactions() {
		return
	}
	w := &arrivalsWatch{Runner: r}
	for wait := time.Duration(0); loop.Pause(ctx, r.clock, wait, nil); {
		switch {
		case !r.Cluster.ReachesSQL() || r.Cluster.Leaving():
			wait = loop.RetryPause
		case r.Firer.Hurried():
			wait = hurryPause
		default:
			err := r.Cluster.CallSQL(ctx, func(ctx context.Context) (err error) {
				wait, err = w.look(ctx)
				return err
			})
			if err != nil {
				r.Cluster.Report(admitting, err)
				wait = loop.RetryPause
			}
		}
	}
}

// look admits one batch, and returns how long to wait before looking again.
func (w *arrivalsWatch) look(ctx context.Context) (time.Duration, error) {
	session, startedAt := w.Cluster.Store.Session(ctx), w.clock.Uptime()
	ids, err := session.ArrivedIDs(w.newestFirst)
	if err != nil {
		return 0, err
	}
	// A look reads past every row of a transaction that is still open, and those may be very many.
	rest := min(2*(w.clock.Uptime()-startedAt), pollInterval)
	if len(ids) == 0 {
		return max(lookPause, rest), nil
	}
	admitted := 0
	_, err = loop.Isolate(ids, func(ids []store.ID) error {
		count, err := w.admit(ctx, ids)
		admitted += count
		return err
	})
	w.newestFirst = len(ids) == store.BatchSize && !w.newestFirst
	if len(ids) == store.BatchSize && admitted > 0 {
		return 0, err
	}
	return max(lookPause-w.clock.Uptime()+startedAt, rest), err
}

// admit moves those of the arrivals that no other node is taking. A task that is ready, and has none of
// its handler waiting before it, is born running if this node has room for it.
func (r *Runner) admit(ctx context.Context, ids []store.ID) (count int, err error) {
	launch := r.NewLaunch()
	defer launch.Abandon()
	err = r.Cluster.WriteHistory(ctx, admitting, func(session *store.Session) error {
		launch.Abandon()
		arrived, err := session.TakeFreeArrivals(ids)
		if err != nil {
			return err
		}
		count = len(arrived)
		gate, err := queue.OpenGate(session, r.clock.Millis())
		if err != nil {
			return err
		}
		takesWork, waiting := r.Cluster.TakesWork() && r.Cluster.HoldsLease(), r.handlersWithWaitingTasks.Load()
		begin := func(work *store.Work) {
			if takesWork && waiting != nil && !(*waiting)[work.Need] && r.Catalog.CanTake(work) {
				launch.TryBegin(gate, work)
			}
		}
		_, err = r.Queue.AdmitTasks(session, queue.Admission{Arrived: arrived, Now: gate.Now, Begin: begin})
		return err
	})
	if err != nil {
		return 0, err
	}
	launch.Start()
	return count, nil
}
