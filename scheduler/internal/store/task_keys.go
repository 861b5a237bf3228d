package store

import (
	"cmp"
	"slices"
	"strings"

	"gorm.io/gorm/clause"
)

// KeyName is a task's key, with the kind in which it is unique.
type KeyName struct {
	KindID ID     `gorm:"primaryKey;autoIncrement:false"`
	Key    string `gorm:"primaryKey;column:task_key"`
}

// KeyName names the task's key.
func (t *Task) KeyName() KeyName { return KeyName{t.KindID, t.Key} }

// TaskKey is a row of task_keys: the task that last had a key. Ending a task does not touch it, so
// whether the key still holds is worked out from the task's execution.
type TaskKey struct {
	KeyName
	ExecutionID ID
	HoldsFor    int64 // How long the key holds after its task has ended.
	EndedAt     int64 // When the task ended. It is set only once history has lost the task.
	CheckAt     int64 // When pruning next looks whether the key still holds.
}

// HoldsUntil is when the key is free again. holder is its task, or nil if history has lost that.
func (k *TaskKey) HoldsUntil(holder *Execution) int64 {
	switch {
	case holder == nil:
		return k.EndedAt + k.HoldsFor
	case holder.Status.Finished():
		return holder.FinishedAt + k.HoldsFor
	}
	return Never
}

func compareKeyNames(a, b KeyName) int {
	return cmp.Or(cmp.Compare(a.KindID, b.KindID), strings.Compare(a.Key, b.Key))
}

func namesOfKeys(rows []TaskKey) []KeyName {
	names := make([]KeyName, len(rows))
	for i := range rows {
		names[i] = rows[i].KeyName
	}
	return names
}

// byKind gives the names in the order that locks go by, in batches that have one kind each.
func byKind(names []KeyName, visit func(kindID ID, keys []string) error) error {
	names = slices.Compact(slices.SortedFunc(slices.Values(names), compareKeyNames))
	for len(names) > 0 {
		kindID := names[0].KindID
		var batch []string
		for ; len(names) > 0 && names[0].KindID == kindID && len(batch) < BatchSize; names = names[1:] {
			batch = append(batch, names[0].Key)
		}
		if err := visit(kindID, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) taskKeys(names []KeyName, locking ...clause.Expression) (found []TaskKey, err error) {
	err = byKind(names, func(kindID ID, keys []string) error {
		rows, err := all[TaskKey](s.from("belfry_task_keys", "PRIMARY").Clauses(locking...).Where("kind_id = ? AND task_key IN ?", kindID, keys))
		found = append(found, rows...)
		return err
	})
	return found, err
}

// LockTaskKeys locks those of the keys that exist.
func (s *Session) LockTaskKeys(names ...KeyName) ([]TaskKey, error) {
	return s.taskKeys(names, forUpdate)
}

// ClaimTaskKeys stores those of the keys that are new, and returns all of them as they are stored, locked.
func (s *Session) ClaimTaskKeys(wanted []TaskKey) ([]TaskKey, error) {
	wanted = slices.SortedFunc(slices.Values(wanted), func(a, b TaskKey) int { return compareKeyNames(a.KeyName, b.KeyName) })
	if err := insert(s, wanted, small, keepExisting); err != nil {
		return nil, err
	}
	return s.LockTaskKeys(namesOfKeys(wanted)...)
}

// SaveTaskKeys stores changes to locked keys.
func (s *Session) SaveTaskKeys(changed []TaskKey) error {
	return insert(s, changed, small, clause.OnConflict{UpdateAll: true})
}

// HoldersOf returns those of the keys' tasks that history has, by their ids.
func (s *Session) HoldersOf(rows []TaskKey) (map[ID]*Execution, error) {
	executions, err := s.Executions(IDsOf(rows, func(k TaskKey) ID { return k.ExecutionID })...)
	holders := make(map[ID]*Execution, len(executions))
	for i := range executions {
		holders[executions[i].ID] = &executions[i]
	}
	return holders, err
}

// noteEndsInKeys lets the keys of finished tasks hold on without their executions.
func (s *Session) noteEndsInKeys(tasks []Task) error {
	var names []KeyName
	leaving := map[ID]bool{}
	for i := range tasks {
		if tasks[i].Key != "" {
			names = append(names, tasks[i].KeyName())
			leaving[tasks[i].ExecutionID] = true
		}
	}
	rows, err := s.LockTaskKeys(names...)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(k TaskKey) bool { return !leaving[k.ExecutionID] })
	holders, err := s.HoldersOf(rows)
	if err != nil {
		return err
	}
	for i := range rows {
		if holder := holders[rows[i].ExecutionID]; holder != nil {
			rows[i].EndedAt = holder.FinishedAt
		}
	}
	return s.SaveTaskKeys(rows)
}

// ForgetTaskKeys deletes one batch of the keys that no longer hold, and reports whether there may be more.
func (s *Session) ForgetTaskKeys(now int64) (more bool, err error) {
	due, err := all[TaskKey](s.from("belfry_task_keys", "task_keys_check").Where("check_at < ?", now).Limit(BatchSize))
	if err != nil {
		return false, err
	}
	rows, err := s.LockTaskKeys(namesOfKeys(due)...)
	if err != nil {
		return false, err
	}
	holders, err := s.HoldersOf(rows)
	if err != nil {
		return false, err
	}
	var free []KeyName
	var held []TaskKey
	for _, row := range rows {
		switch until := row.HoldsUntil(holders[row.ExecutionID]); {
		case until <= now:
			free = append(free, row.KeyName)
			continue
		case until == Never:
			row.CheckAt = now + row.HoldsFor
		default:
			row.CheckAt = until
		}
		held = append(held, row)
	}
	if err := s.SaveTaskKeys(held); err != nil {
		return false, err
	}
	return len(due) == BatchSize, byKind(free, func(kindID ID, keys []string) error {
		return s.deleteWhere("belfry_task_keys", "kind_id = ? AND task_key IN ?", kindID, keys)
	})
}
