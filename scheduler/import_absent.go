package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Absent is a dynamic job that a list of jobs lacks, though the list has others of its group.
type Absent struct {
	ID          ID
	Group, Name string
	Enabled     bool
}

// AbsentJobs lists the jobs that the keys lack, enabled ones first and then by group and name.
// Each key is a Definition's. It leaves out the groups whose jobs the caller may not list.
func (s *Scheduler) AbsentJobs(ctx context.Context, keys []string) (absent []Absent, err error) {
	mayList := authority.Of(ctx).ListJobs
	listed, groups := make(map[string]bool, len(keys)), map[string]bool{}
	for _, key := range keys {
		listed[key], groups[definition.GroupOfKey(key)] = true, true
	}
	maps.DeleteFunc(groups, func(group string, _ bool) bool { return !mayList.Has(group) })
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(groups)), store.BatchSize) {
		rows, err := s.store.Session(ctx).DynamicJobsIn(batch)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !listed[definition.Key(row.FoldedGroup, row.FoldedName)] {
				absent = append(absent, Absent{ID: row.ID, Group: row.Group, Name: row.Name, Enabled: row.Enabled})
			}
		}
	}
	place := map[bool]int{true: 0, false: 1}
	slices.SortFunc(absent, func(a, b Absent) int {
		return cmp.Or(place[a.Enabled]-place[b.Enabled], strings.Compare(a.Group, b.Group), strings.Compare(a.Name, b.Name))
	})
	return absent, nil
}
