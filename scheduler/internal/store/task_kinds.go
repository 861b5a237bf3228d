package store

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/typed"
)

// TaskKind is a row of task_kinds: one group's tasks of one handler. A task has its kind's id where
// other executions have their job's, so that every index by job also finds tasks by handler.
type TaskKind struct {
	ID          ID     `gorm:"primaryKey;autoIncrement:false"`
	Group       string `gorm:"column:job_group"`
	FoldedGroup string
	Handler     string
}

// The range of the kinds' ids. No job has one of them, since it would have been made in the first week of 2020.
const (
	FirstTaskKind ID = 1 << 49
	LastTaskKind  ID = 1<<50 - 1
)

// IsTaskKind reports whether an id that stands for a job is that of a kind of tasks.
func (id ID) IsTaskKind() bool { return FirstTaskKind <= id && id <= LastTaskKind }

// TaskKindID follows from the group, in any letter case, and the handler's key.
func TaskKindID(group, handler string) ID {
	sum := sha256.Sum256([]byte(typed.Fold(group) + "\x00" + handler))
	return FirstTaskKind + ID(binary.BigEndian.Uint64(sum[:])%uint64(FirstTaskKind))
}

// TaskKinds returns every kind, by handler and group.
func (s *Session) TaskKinds() ([]TaskKind, error) {
	return all[TaskKind](s.db.Order("handler, folded_group"))
}

// AddKindsOf stores the kinds of the tasks, where they are new.
func (s *Session) AddKindsOf(tasks []*NewTask) error {
	missing := map[ID]TaskKind{}
	for _, task := range tasks {
		if _, listed := missing[task.KindID]; !listed {
			missing[task.KindID] = TaskKind{ID: task.KindID, Group: task.Group, FoldedGroup: typed.Fold(task.Group), Handler: task.Handler}
		}
	}
	stored, err := gather(slices.Collect(maps.Keys(missing)), func(part []int64) ([]TaskKind, error) {
		return all[TaskKind](s.db.Where("id IN ?", part))
	})
	if err != nil {
		return err
	}
	for _, kind := range stored {
		if wanted := missing[kind.ID]; wanted.FoldedGroup != kind.FoldedGroup || wanted.Handler != kind.Handler {
			return fmt.Errorf("tasks of %s in the group %q would share an id with those of another handler or group", wanted.Handler, wanted.Group)
		}
		delete(missing, kind.ID)
	}
	var added []TaskKind
	for _, id := range slices.Sorted(maps.Keys(missing)) {
		added = append(added, missing[id])
	}
	return insert(s, added, small, keepExisting)
}
