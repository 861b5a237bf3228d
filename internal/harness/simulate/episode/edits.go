package episode

import (
	"context"
	"time"

	"github.com/belfry/belfry/scheduler"
)

// edit is something that an admin does to a job, or to the cluster, while faults strike.
type edit struct {
	name string
	make func(*world, context.Context, *node, *simulatedJob) error
}

var edits = []edit{
	{"edits", (*world).editJob},
	{"edits", (*world).editJob},
	{"edits", (*world).editJob},
	{"disables", (*world).disableJob},
	{"enables", (*world).enableJob},
	{"enables", (*world).enableJob},
	{"deletes", (*world).deleteJob},
	{"runs", (*world).runJob},
	{"cancels an execution of", (*world).cancelExecution},
	{"resumes an execution of", (*world).resumeExecution},
	{"backfills", (*world).backfillJob},
	{"freezes the group of", (*world).freeze},
	{"resizes a pool beside", (*world).resizePool},
	{"drains a node beside", (*world).drainNode},
}

// editUntilCalm makes edits side by side, since one can wait for a long time.
func (w *world) editUntilCalm() {
	longestCalm := pick(w, time.Second, 5*time.Second, 30*time.Second)
	for sleep(w.storm, w.between(longestCalm/20, longestCalm)) {
		e, j := pick(w, edits...), pick(w, w.jobs...)
		w.requests.Go(func() {
			if w.throughNode(e.name+" "+j.name, func(ctx context.Context, n *node) error { return e.make(w, ctx, n, j) }) {
				w.result.Edits++
			}
		})
	}
}

func (w *world) editJob(ctx context.Context, n *node, j *simulatedJob) error {
	return errorOf(n.UpdateJob(ctx, j.id, 0, w.drawDefinition(j, n)))
}

func (w *world) disableJob(ctx context.Context, n *node, j *simulatedJob) error {
	var pause scheduler.Pause
	if w.chance(0.6) {
		pause.Until = n.Now().Add(w.between(time.Second, 10*time.Second))
	}
	return errorOf(n.DisableJob(ctx, j.id, pause))
}

func (w *world) enableJob(ctx context.Context, n *node, j *simulatedJob) error {
	return errorOf(n.EnableJob(ctx, j.id))
}

// deleteJob brings the job back a moment later. It leaves the workflow's jobs alone, so that every run has the same steps.
func (w *world) deleteJob(ctx context.Context, n *node, j *simulatedJob) error {
	if j.isRoot || j.upstream != nil {
		return nil
	}
	err := n.DeleteJob(ctx, j.id)
	time.Sleep(w.between(time.Millisecond, 3*time.Second))
	if _, err := n.UndeleteJob(ctx, j.id, ""); err != nil {
		return err
	}
	if err != nil {
		return err
	}
	return w.enableJob(ctx, n, j)
}

func (w *world) runJob(ctx context.Context, n *node, j *simulatedJob) error {
	if j.upstream != nil {
		return nil
	}
	started, err := n.RunNow(ctx, j.id, nil)
	if err == nil {
		w.promised = append(w.promised, int64(started.ID))
	}
	return err
}

// recentExecution returns one of a job's last executions with the run that it is in, or zeros.
func (w *world) recentExecution(j *simulatedJob) (id, rootID int64) {
	rows := w.database.committed().mustRun("SELECT id, root_id FROM belfry_executions WHERE job_id = ? ORDER BY listed_at DESC LIMIT 3", int64(j.id))
	if len(rows) == 0 {
		return 0, 0
	}
	row := pick(w, rows...)
	return row[0].(int64), row[1].(int64)
}

func (w *world) cancelExecution(ctx context.Context, n *node, j *simulatedJob) error {
	id, rootID := w.recentExecution(j)
	w.cancelledRuns[rootID] = true
	return errorOf(n.Cancel(ctx, scheduler.ID(id)))
}

func (w *world) resumeExecution(ctx context.Context, n *node, j *simulatedJob) error {
	id, rootID := w.recentExecution(j)
	w.resumed[id] = true
	if rootID != 0 {
		w.resumed[rootID] = true
	}
	return errorOf(n.Resume(ctx, scheduler.ID(id), nil))
}

func (w *world) backfillJob(ctx context.Context, n *node, j *simulatedJob) error {
	return errorOf(n.StartBackfill(ctx, j.id, scheduler.BackfillRequest{
		From: n.Now().Add(-12 * time.Second), To: n.Now(), Parallel: pick(w, 1, 1, 2),
		Which: pick(w, scheduler.WhichAll, scheduler.WhichMissing, scheduler.WhichUnsuccessful),
	}, nil))
}

func (w *world) freeze(ctx context.Context, n *node, _ *simulatedJob) error {
	from := n.Now().Add(w.between(time.Millisecond, 3*time.Second))
	return errorOf(n.CreateFreeze(ctx, scheduler.FreezeDefinition{From: from, Until: from.Add(w.between(time.Second, 6*time.Second)), Reason: "a release"}))
}

// resizePool never goes above the limit that the pool began with, which is the one that is checked.
func (w *world) resizePool(ctx context.Context, n *node, _ *simulatedJob) error {
	pool := pick(w, w.pools...)
	return errorOf(n.UpdatePool(ctx, pool.ID, 0, scheduler.PoolDefinition{Name: pool.Name, Limit: pick(w, 1, w.poolLimit)}))
}

func (w *world) drainNode(ctx context.Context, n *node, _ *simulatedJob) error {
	nodes, err := n.Nodes(ctx)
	if err != nil || len(nodes) == 0 {
		return err
	}
	id := pick(w, nodes...).ID
	w.requests.Go(func() {
		sleep(w.storm, w.outageLength())
		w.undrain(id)
	})
	w.drained = append(w.drained, id)
	return n.DrainNode(ctx, id, true)
}

func (w *world) undrain(id string) {
	w.throughNode("ends a drain", func(ctx context.Context, n *node) error { return n.DrainNode(ctx, id, false) })
}
