package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// Portable is a dynamic job as an export has it.
type Portable struct {
	Definition
	Enabled bool
	Secrets []string // The names of those that are set.
	Newer   bool     // A newer version of Belfry stored it, so Definition is not whole.
}

// EachDynamicJob visits the jobs among ids, or all for none, by group and name. It passes over
// system jobs.
func (s *Scheduler) EachDynamicJob(ctx context.Context, ids []ID, visit func(Portable) error) error {
	v := &planner{Scheduler: s, session: s.store.Session(ctx)}
	listed, err := visibleNames(v.session)
	if err != nil {
		return err
	}
	if len(ids) > 0 {
		all := byJob(listed, func(j store.JobName) ID { return j.ID })
		listed = nil
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			if all[id] == nil {
				return noSuchJob(id)
			}
			listed = append(listed, all[id][0])
		}
	}
	slices.SortFunc(listed, func(a, b store.JobName) int {
		return cmp.Or(strings.Compare(a.FoldedGroup, b.FoldedGroup), strings.Compare(a.FoldedName, b.FoldedName))
	})
	reader := s.readerFor(ctx)
	for batch := range slices.Chunk(store.IDsOf(listed, func(j store.JobName) ID { return j.ID }), store.BatchSize) {
		rows, err := v.stored(batch)
		if err != nil {
			return err
		}
		for _, id := range batch {
			row := rows[id]
			if row == nil || row.System() {
				continue
			}
			read, err := reader.in(row.Group).show(row.Definition)
			if err == nil {
				err = s.NameUpstream(ctx, &read.Schedule)
			}
			if err == nil {
				err = s.NameSources(ctx, &read.FanOut)
			}
			if err == nil {
				err = visit(Portable{Definition: read.Definition, Newer: read.newer != nil, Enabled: row.Enabled, Secrets: reader.secretNames(row)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
