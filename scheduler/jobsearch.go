package scheduler

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// JobFilter picks and orders jobs. A zero field does not narrow it.
type JobFilter struct {
	Search  string // Words, each of which is part of the name, the group or the handler's key.
	Group   string
	Name    string // The whole of it, in any letter case.
	Handler string
	Params  map[string]string // Text params of that handler that have just these values.
	// State matches every job that it is true of: StateEnabled includes those that are failing.
	State  JobState
	System *bool

	Order      JobOrder // ByName by default.
	Descending bool
	Limit      int
	Cursor     string
}

const searchWordLimit = 8

// jobSearch is a checked filter, over the jobs as they are now.
type jobSearch struct {
	JobFilter
	session *store.Session
	view    *directory.View
	tests   []func(*directory.Listing) bool
}

func (q *jobSearch) where(test func(*directory.Listing) bool) { q.tests = append(q.tests, test) }

func (q *jobSearch) matches(e *directory.Listing) bool {
	for _, test := range q.tests {
		if !test(e) {
			return false
		}
	}
	return true
}

// among narrows the search to what a query found.
func (q *jobSearch) among(ids []ID, err error) error {
	if len(ids) == 0 {
		q.view = &directory.View{}
	}
	found := make(map[ID]bool, len(ids))
	for _, id := range ids {
		found[id] = true
	}
	q.where(func(e *directory.Listing) bool { return found[e.ID] })
	return err
}

func (s *Scheduler) search(ctx context.Context, f JobFilter) (q *jobSearch, err error) {
	var wrong problem.Fields
	words, group := strings.Fields(typed.Fold(f.Search)), typed.Fold(strings.TrimSpace(f.Group))
	typed.Text(&wrong, "search", f.Search, 2*NameLimit)
	typed.Text(&wrong, "group", f.Group, NameLimit)
	typed.Text(&wrong, "name", f.Name, NameLimit)
	typed.Text(&wrong, "handler", f.Handler, NameLimit)
	if len(words) > searchWordLimit {
		wrong.Add("search", "must be at most %d words", searchWordLimit)
	}
	f.Order = typed.Choice(&wrong, "order", f.Order, ByName, ByName, ByNextDue, ByCreated)
	f.State = typed.Choice(&wrong, "state", f.State, "", StateEnabled, StateDisabled, StateFailing, StateMissed, StatePastDeadline, StateHandlerMissing, StateFinished, StateDeleted)
	if err := wrong.Err(); err != nil {
		return nil, err
	}
	q = &jobSearch{JobFilter: f, session: s.store.Session(ctx)}
	if q.view, err = s.visibleJobs(q.session); err != nil {
		return nil, err
	}
	q.where(func(e *directory.Listing) bool {
		return e.Deleted == (f.State == StateDeleted) && (f.System == nil || e.System == *f.System) && (group == "" || e.Group == group) &&
			(f.State == "" || e.Deleted || e.Enabled == (f.State != StateDisabled))
	})
	if name := typed.Fold(strings.TrimSpace(f.Name)); name != "" {
		q.where(func(e *directory.Listing) bool { return e.Name == name })
	}
	for _, word := range words {
		q.where(func(e *directory.Listing) bool { return strings.Contains(e.Text, word) })
	}
	if f.Handler != "" {
		keys := []string{f.Handler}
		if handler, known := handlerSet(s.handlers).find(f.Handler); known {
			keys = handler.Keys()
		}
		q.where(func(e *directory.Listing) bool { return slices.Contains(keys, e.Handler) })
	}
	if len(f.Params) > 0 {
		if err := q.among(q.session.JobsWithParams(f.Handler, f.Params)); err != nil {
			return nil, err
		}
	}
	return q, s.searchState(ctx, q)
}

func (s *Scheduler) searchState(ctx context.Context, q *jobSearch) error {
	switch q.State {
	case StateFailing:
		return q.among(q.session.JobsWithIncident(store.CauseFailed))
	case StateMissed:
		return q.among(q.session.JobsWithIncident(store.CauseMissed))
	case StatePastDeadline:
		return q.among(q.session.JobsWithIncident(store.CauseDeadline))
	case StateFinished:
		q.where(func(e *directory.Listing) bool { return e.RunsOut })
		return q.among(q.session.JobsWithNoDueTime())
	case StateHandlerMissing:
		all, err := s.clusterRunners(q.session)
		unmet := slices.DeleteFunc(slices.Collect(maps.Keys(q.view.Needs)), func(need string) bool { return anyCan(all.members, need) })
		if len(unmet) == 0 && len(all.refusals) == 0 {
			return q.among(nil, err)
		}
		q.where(func(e *directory.Listing) bool { return !all.anyFor(e.ID, e.Need) })
		return err
	default:
		return nil
	}
}

// unmet keeps the needs that no live node or worker meets.
func (s *Scheduler) unmet(ctx context.Context, needs []string) ([]string, error) {
	members, err := s.members(ctx)
	if err != nil {
		return nil, err
	}
	return s.unmetByWorkers(s.store.Session(ctx), slices.DeleteFunc(needs, func(need string) bool { return anyCan(members, need) }))
}
