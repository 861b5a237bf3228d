package queue

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// Admission is tasks that enter the queue together.
type Admission struct {
	Arrived []*store.NewTask // These have been taken from the arrivals.
	Direct  []*store.NewTask // These come with the request, and so after all that has arrived.
	// Keys are more keys whose arrivals should enter too, for a caller who is about to look them up.
	Keys []string
	Now  int64
	// Begin, if it is set, is offered each task that is ready, and may begin its first attempt.
	Begin func(*store.Work)
}

// Admitted is what became of one task.
type Admitted struct {
	// Execution is the task that stands for it. Of one that history has lost, it has the id and little else.
	Execution *store.Execution
	Existed   bool // Another task had its key, and was kept or replaced.
}

// AdmitTasks is the one way in for tasks. It returns what became of each of the direct ones.
func (q *Queue) AdmitTasks(session *store.Session, a Admission) ([]Admitted, error) {
	tasks, err := withEarlierArrivals(session, a)
	if err != nil || len(tasks) == 0 {
		return nil, err
	}
	if tasks, err = withRenamedHolders(session, tasks, a.Now); err != nil {
		return nil, err
	}
	if err := session.AddKindsOf(tasks); err != nil {
		return nil, err
	}
	settled, err := settleKeys(session, tasks, a.Now)
	if err != nil {
		return nil, err
	}
	rows := make([]store.Task, len(settled.entering))
	for i, task := range settled.entering {
		rows[i] = task.Task
	}
	pools, err := poolKeysOf(session, rows)
	if err != nil {
		return nil, err
	}
	works := make([]*store.Work, len(rows))
	for i, task := range settled.entering {
		works[i] = taskWork(&task.Task, newTaskExecution(task, a.Now), pools[task.PoolID], a.Now)
		if a.Begin != nil && works[i].NotBefore <= a.Now {
			a.Begin(works[i])
		}
		settled.executions[task.ExecutionID] = &works[i].Execution
	}
	if err := session.AddTasks(rows); err != nil {
		return nil, err
	}
	if err := session.SaveTraceparentsOf(settled.entering); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(works, func(w *store.Work) bool { return w.Owner == "" && w.NotBefore <= a.Now+foundByPolling }) {
		session.AfterCommit(q.WakeTakers)
	}
	admitted := make([]Admitted, len(a.Direct))
	for i, fate := range settled.fates[len(tasks)-len(a.Direct):] {
		admitted[i] = Admitted{Execution: settled.executions[fate.id], Existed: fate.existed}
	}
	return admitted, q.Enqueue(session, works...)
}

// foundByPolling is how many milliseconds ahead a task must be for the nodes to find it in time unasked.
const foundByPolling = 1000

// withEarlierArrivals lists an admission's tasks in order, with every committed arrival that shares a key
// with one of them. Left behind, such an arrival would be taken for the later of the two.
func withEarlierArrivals(session *store.Session, a Admission) ([]*store.NewTask, error) {
	keys := slices.Clone(a.Keys)
	for _, task := range slices.Concat(a.Arrived, a.Direct) {
		if task.Key != "" {
			keys = append(keys, task.Key)
		}
	}
	ids, err := session.ArrivedWithKeys(keys)
	if err != nil {
		return nil, err
	}
	arrived, err := session.TakeArrivals(ids)
	arrived = append(arrived, a.Arrived...)
	slices.SortFunc(arrived, store.CompareArrivals)
	return append(arrived, a.Direct...), err
}

func newTaskExecution(task *store.NewTask, now int64) store.Execution {
	at := cmp.Or(task.At, now)
	return store.Execution{
		ID: task.ExecutionID, JobID: task.KindID, ListedAt: now, ManualID: task.ExecutionID,
		JobName: task.Handler, JobGroup: task.Group, Handler: task.Handler, Params: task.Params,
		Trigger: job.TriggerTask, Actor: task.Actor, DueCount: 1, ScheduledAt: at, LastScheduledAt: at,
	}
}

// taskWork has a task wait for its time. A time in the past does not put it ahead of those that wait already.
func taskWork(task *store.Task, x store.Execution, pool string, now int64) *store.Work {
	x.Status, x.FinishedAt = store.Queued, 0
	notBefore := max(x.ScheduledAt, now)
	return &store.Work{Execution: x, QueueRow: store.QueueRow{
		QueueKey: store.QueueKeyOfTask(x.JobID, x.ID), ExecutionID: x.ID, Line: store.Line{Lane: store.TaskLane, Need: x.Handler, Pool: pool},
		NotBefore: notBefore, ExpectedAt: notBefore, Policy: task.Policy, Secrets: task.Secrets,
	}}
}

// poolKeysOf gives the present keys of pools, by their ids. A pool that has been deleted has none, and limits nothing.
func poolKeysOf(session *store.Session, tasks []store.Task) (map[store.ID]string, error) {
	if !slices.ContainsFunc(tasks, func(task store.Task) bool { return task.PoolID != 0 }) {
		return nil, nil
	}
	pools, err := session.Pools()
	keys := make(map[store.ID]string, len(pools))
	for _, pool := range pools {
		keys[pool.ID] = pool.FoldedName
	}
	return keys, err
}

// RetryTasks puts back in the queue those of some tasks that failed or were cancelled, and returns their
// ids. Each keeps its id, its attempts and its log, and has a full set of retries. It ends the caller's writes.
func (q *Queue) RetryTasks(session *store.Session, ids []store.ID) ([]store.ID, error) {
	ended, err := session.LockExecutions(ids...)
	if err != nil {
		return nil, err
	}
	ended = slices.DeleteFunc(ended, func(x store.Execution) bool {
		return !x.IsTask() || x.Status != store.Failed && x.Status != store.Cancelled
	})
	byID, err := session.TasksOf(ended...)
	if err != nil {
		return nil, err
	}
	tasks := make([]store.Task, len(ended))
	for i := range ended {
		tasks[i] = byID[ended[i].ID]
	}
	pools, err := poolKeysOf(session, tasks)
	if err != nil {
		return nil, err
	}
	rows, forgone := make([]store.QueueRow, len(ended)), make([]store.Outcome, len(ended))
	for i, x := range ended {
		work := taskWork(&tasks[i], x, pools[tasks[i].PoolID], q.clock.Millis())
		rows[i], ended[i] = work.QueueRow, work.Execution
		forgone[i] = store.Outcome{Status: x.Status, Count: 1, ListedAt: x.ListedAt}
	}
	if err := session.AddQueueRows(rows); err != nil {
		return nil, err
	}
	if err := session.SaveStates(ended); err != nil {
		return nil, err
	}
	session.AfterCommit(q.WakeTakers)
	return store.IDsOf(ended, func(x store.Execution) store.ID { return x.ID }), session.Untally(forgone)
}
