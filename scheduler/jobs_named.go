package scheduler

import (
	"cmp"
	"context"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// JobIDByName finds a job by its group and name, in any letter case. An empty group is the default one.
func (s *Scheduler) JobIDByName(ctx context.Context, group, name string) (ID, error) {
	group, name = cmp.Or(strings.TrimSpace(group), definition.DefaultGroup), strings.TrimSpace(name)
	session := s.store.Session(ctx)
	row, err := named(session, group, name)
	if err != nil {
		return 0, err
	}
	missing := problem.New(problem.NotFound, "there is no job %.128q in the group %.128q", name, group)
	if row == nil {
		return 0, missing
	}
	return row.ID, requireReach(session, row.Group, missing)
}
