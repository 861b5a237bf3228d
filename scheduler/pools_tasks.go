package scheduler

import (
	"cmp"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// PoolTaskCountLimit is where counting the tasks that wait for a pool stops.
	PoolTaskCountLimit = 1000
	// mostTasksRenamed bounds the tasks that follow a pool's new name, since no job can change while they do.
	mostTasksRenamed = 10_000
)

// tasksWaitingInPools counts the tasks of each pool whose time has come, by its key and up to PoolTaskCountLimit.
func tasksWaitingInPools(session *store.Session, now int64) (map[string]int, error) {
	fronts, err := session.TaskLineFronts()
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for line, front := range fronts {
		if room := PoolTaskCountLimit - counts[line.Pool]; line.Pool != "" && front <= now && room > 0 {
			ready, err := session.CountReadyInLine(line, now, room)
			if err != nil {
				return nil, err
			}
			counts[line.Pool] += int(ready)
		}
	}
	return counts, nil
}

// nextTasksInPool returns the oldest of the tasks that tasksWaitingInPools counts.
func nextTasksInPool(session *store.Session, key string, limit int, now int64) ([]ID, error) {
	fronts, err := session.TaskLineFronts()
	if err != nil {
		return nil, err
	}
	var oldest []store.Place
	for line := range fronts {
		if line.Pool == key {
			places, err := session.ReadyInLine(line, store.Place{}, now, limit)
			if err != nil {
				return nil, err
			}
			oldest = append(oldest, places...)
		}
	}
	slices.SortFunc(oldest, func(a, b store.Place) int {
		return cmp.Or(cmp.Compare(a.NotBefore, b.NotBefore), cmp.Compare(a.Slot, b.Slot))
	})
	return store.IDsOf(oldest[:min(len(oldest), limit)], func(place store.Place) ID { return place.Slot }), nil
}

// renamePoolInTasks gives a pool's unfinished tasks its new key.
func (c *change) renamePoolInTasks(old, key string) error {
	if old == key {
		return nil
	}
	tasks, err := c.session.TasksInPool(old, mostTasksRenamed+1)
	if err != nil {
		return err
	}
	if len(tasks) > mostTasksRenamed {
		return problem.InField(problem.Conflict, "name", "cannot change while more than %d tasks in the pool have not finished", mostTasksRenamed)
	}
	return c.session.MoveBetweenPools(tasks, old, key)
}

// rehomeTasks finds the tasks that were being enqueued while their pool was renamed or deleted, which takes no
// lock that could have held them up. It gives them the pool's new key, or none, since they would wait for ever.
func rehomeTasks(session *store.Session, lines map[store.Line]int64) error {
	named := map[string]bool{}
	for line := range lines {
		named[line.Pool] = true
	}
	delete(named, "")
	if len(named) == 0 {
		return nil
	}
	pools, err := session.Pools()
	if err != nil {
		return err
	}
	keyOf := map[ID]string{}
	for _, pool := range pools {
		keyOf[pool.ID] = pool.FoldedName
		delete(named, pool.FoldedName)
	}
	for gone := range named {
		keys, err := session.TasksInPool(gone, store.BatchSize)
		if err != nil {
			return err
		}
		poolOf, err := session.PoolsOfTasks(store.IDsOf(keys, func(key store.QueueKey) ID { return key.Slot }))
		if err != nil {
			return err
		}
		moves := map[string][]store.QueueKey{}
		for _, key := range keys {
			to := keyOf[poolOf[key.Slot]]
			moves[to] = append(moves[to], key)
		}
		for _, to := range slices.Sorted(maps.Keys(moves)) {
			if err := session.MoveBetweenPools(moves[to], gone, to); err != nil {
				return err
			}
		}
	}
	return nil
}
