package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// TaskTrouble is an open incident of one group's tasks of one handler.
type TaskTrouble struct {
	Handler, Group string
	Stranded       bool // They are ready, and nothing can run them. Otherwise some have lately failed.
	Since          time.Time
}

// TaskTroubles lists what is wrong with the tasks that the caller may see, the latest first.
func (s *Scheduler) TaskTroubles(ctx context.Context) (troubles []TaskTrouble, err error) {
	session := s.store.Session(ctx)
	open, err := session.OpenTaskIncidents()
	if err != nil || len(open) == 0 {
		return nil, err
	}
	kinds, err := TaskFilter{}.kindsIn(session, session.Authority().ListHistory)
	slices.SortStableFunc(open, func(a, b store.Incident) int { return cmp.Compare(b.OpenedAt, a.OpenedAt) })
	for _, incident := range open {
		if at := slices.IndexFunc(kinds, func(kind store.TaskKind) bool { return kind.ID == incident.JobID }); at >= 0 {
			troubles = append(troubles, TaskTrouble{
				Handler: kinds[at].Handler, Group: kinds[at].Group, Stranded: incident.Cause == store.CauseHandlerMissing, Since: instant(incident.OpenedAt),
			})
		}
	}
	return troubles, err
}
