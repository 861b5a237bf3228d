package queue

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// withRenamedHolders files a task under a former name of its handler if its key still holds there.
// Otherwise renaming a handler would free every key, and the tasks that hold them would run twice.
func withRenamedHolders(session *store.Session, tasks []*store.NewTask, now int64) ([]*store.NewTask, error) {
	var names []store.KeyName
	for _, task := range tasks {
		for _, version := range underEachName(task) {
			names = append(names, version.KeyName())
		}
	}
	if len(names) == 0 {
		return tasks, nil
	}
	held, err := heldKeys(session, names, now)
	if err != nil {
		return nil, err
	}
	tasks = slices.Clone(tasks)
	for i := range tasks {
		versions := underEachName(tasks[i])
		if at := slices.IndexFunc(versions, func(version *store.NewTask) bool { return held[version.KeyName()] }); at >= 0 {
			tasks[i] = versions[at]
		}
		held[tasks[i].KeyName()] = true
	}
	return tasks, nil
}

// underEachName gives the task, and then a copy for each former name. It gives none for a task with no key or no such name.
func underEachName(task *store.NewTask) []*store.NewTask {
	if task.Key == "" || len(task.Formerly) == 0 {
		return nil
	}
	versions := []*store.NewTask{task}
	for _, handler := range task.Formerly {
		former := *task
		former.Handler, former.KindID = handler, store.TaskKindID(task.Group, handler)
		versions = append(versions, &former)
	}
	return versions
}

// heldKeys locks those of the keys that exist, and says which of them hold.
func heldKeys(session *store.Session, names []store.KeyName, now int64) (map[store.KeyName]bool, error) {
	rows, err := session.LockTaskKeys(names...)
	if err != nil {
		return nil, err
	}
	holders, err := session.HoldersOf(rows)
	held := make(map[store.KeyName]bool, len(rows))
	for _, row := range rows {
		held[row.KeyName] = row.HoldsUntil(holders[row.ExecutionID]) > now
	}
	return held, err
}
