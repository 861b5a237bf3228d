package queue

import (
	"cmp"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// settledKeys is what the keys make of some new tasks.
type settledKeys struct {
	entering   []*store.NewTask // These are to be stored. One that replaces another has that one's id.
	fates      []fate           // One for each task that was given.
	executions map[store.ID]*store.Execution
}

type fate struct {
	id      store.ID
	existed bool
}

// lockedKey is a key, and how the task that has it stands while new tasks are gone through in order.
type lockedKey struct {
	row     store.TaskKey
	holder  *store.Execution // The stored task that had it, if history has that.
	isFree  bool
	waits   bool // Its stored task has not begun, and has its queue row locked.
	entry   int  // The place of its new task among those that enter, or -1.
	changed bool
}

// settleKeys decides which tasks enter the queue, and withdraws the waiting ones that they replace.
func settleKeys(session *store.Session, tasks []*store.NewTask, now int64) (settledKeys, error) {
	keys, err := lockKeys(session, tasks, now)
	if err != nil {
		return settledKeys{}, err
	}
	settled := settledKeys{fates: make([]fate, len(tasks)), executions: make(map[store.ID]*store.Execution, len(tasks))}
	var withdrawn []store.QueueKey
	for i, given := range tasks {
		task, key := *given, keys[given.KeyName()] // The given ones stay as they are, in case the transaction is run again.
		switch {
		case key == nil:
			settled.entering = append(settled.entering, &task)
			settled.fates[i] = fate{id: task.ExecutionID}
			continue
		case key.isFree || task.Replaces && key.entry < 0 && wasCalledOff(key.holder):
			settled.fates[i] = fate{id: task.ExecutionID}
		case task.Replaces && (key.waits || key.entry >= 0):
			task.ExecutionID = key.row.ExecutionID
			settled.fates[i] = fate{id: task.ExecutionID, existed: true}
			if key.entry < 0 {
				withdrawn = append(withdrawn, store.QueueKeyOfTask(task.KindID, task.ExecutionID))
			}
		default:
			settled.fates[i] = fate{id: key.row.ExecutionID, existed: true}
			settled.executions[key.row.ExecutionID] = cmp.Or(key.holder, lostTask(&task, key.row))
			continue
		}
		if key.entry < 0 {
			key.entry = len(settled.entering)
			settled.entering = append(settled.entering, nil)
		}
		settled.entering[key.entry] = &task
		row := keyRowOf(&task, now)
		key.changed = key.changed || row != key.row
		key.row, key.isFree = row, false
	}
	var changed []store.TaskKey
	for _, key := range keys {
		if key.changed {
			changed = append(changed, key.row)
		}
	}
	if err := session.SaveTaskKeys(changed); err != nil {
		return settledKeys{}, err
	}
	return settled, session.WithdrawTasks(withdrawn)
}

// wasCalledOff reports whether a task was cancelled before it began. Replacing it then repeats nothing.
func wasCalledOff(task *store.Execution) bool {
	return task != nil && task.Status == store.Cancelled && task.Attempt == 0
}

// lostTask stands in for a task whose key has outlasted its history.
func lostTask(like *store.NewTask, key store.TaskKey) *store.Execution {
	return &store.Execution{
		ID: key.ExecutionID, JobID: key.KindID, JobName: like.Handler, JobGroup: like.Group, Handler: like.Handler,
		Trigger: job.TriggerTask, DueCount: 1, FinishedAt: key.EndedAt,
	}
}

func keyRowOf(task *store.NewTask, now int64) store.TaskKey {
	return store.TaskKey{KeyName: task.KeyName(), ExecutionID: task.ExecutionID, HoldsFor: task.KeyHold, CheckAt: max(task.At, now) + task.KeyHold}
}

// lockKeys locks the tasks' keys, and then the queue rows of the tasks that may be replaced, so that none of those begins meanwhile.
func lockKeys(session *store.Session, tasks []*store.NewTask, now int64) (map[store.KeyName]*lockedKey, error) {
	var wanted []store.TaskKey
	firstIDs, isReplaced := map[store.KeyName]store.ID{}, map[store.KeyName]bool{}
	for _, task := range tasks {
		name := task.KeyName()
		if task.Key != "" && firstIDs[name] == 0 {
			firstIDs[name] = task.ExecutionID
			wanted = append(wanted, keyRowOf(task, now))
		}
		isReplaced[name] = isReplaced[name] || task.Replaces
	}
	rows, err := session.ClaimTaskKeys(wanted)
	if err != nil {
		return nil, err
	}
	keys := make(map[store.KeyName]*lockedKey, len(rows))
	var older []store.TaskKey
	var places []store.QueueKey
	for _, row := range rows {
		isNew := row.ExecutionID == firstIDs[row.KeyName]
		keys[row.KeyName] = &lockedKey{row: row, isFree: isNew, entry: -1}
		if !isNew {
			older = append(older, row)
		}
		if !isNew && isReplaced[row.KeyName] {
			places = append(places, store.QueueKeyOfTask(row.KindID, row.ExecutionID))
		}
	}
	queued, err := session.LockQueueRows(places)
	if err != nil {
		return nil, err
	}
	isLocked := make(map[store.ID]bool, len(queued))
	for i := range queued {
		isLocked[queued[i].ExecutionID] = true
	}
	holders, err := session.HoldersOf(older)
	for _, row := range older {
		key := keys[row.KeyName]
		key.holder = holders[row.ExecutionID]
		key.isFree = row.HoldsUntil(key.holder) <= now
		key.waits = isLocked[row.ExecutionID] && key.holder != nil && key.holder.Attempt == 0
	}
	return keys, err
}
