package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/scheduler/internal/directory"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// JobOrder is what a list of jobs is sorted by.
type JobOrder string

// The orders.
const (
	ByName    JobOrder = "name"
	ByNextDue JobOrder = "next"
	ByCreated JobOrder = "created"
)

// jobPosition is a job's place in every order.
type jobPosition struct {
	Name      string `json:"n,omitempty"`
	Group     string `json:"g,omitempty"`
	NextDueAt int64  `json:"d,omitempty"`
	ID        ID     `json:"i"`
}

// Jobs returns a page of jobs.
func (s *Scheduler) Jobs(ctx context.Context, filter JobFilter) (list page.Of[Job], err error) {
	after, err := decodeCursor[jobPosition](filter.Cursor)
	if err != nil {
		return list, err
	}
	limit, err := pageSize(filter.Limit)
	if err != nil {
		return list, err
	}
	q, err := s.search(ctx, filter)
	if err != nil {
		return list, err
	}
	var found []jobPosition
	switch q.Order {
	case ByName:
		found = q.walk(q.view.ByName, directory.CompareNames, after, limit+1)
	case ByCreated:
		found = q.walk(q.view.ByID, directory.CompareIDs, after, limit+1)
	case ByNextDue:
		if found, err = q.byNextDue(after, limit+1); err != nil {
			return list, err
		}
	}
	if len(found) > limit {
		found = found[:limit]
		list.Next = encodeCursor(found[limit-1])
	}
	list.Items, err = s.jobs(ctx, store.IDsOf(found, func(p jobPosition) ID { return p.ID }))
	return list, err
}

// walk returns the next matches among entries that are in an order.
func (q *jobSearch) walk(entries []*directory.Listing, compare func(a, b *directory.Listing) int, after *jobPosition, limit int) (found []jobPosition) {
	if after != nil {
		at, exact := slices.BinarySearchFunc(entries, &directory.Listing{Name: after.Name, Group: after.Group, ID: after.ID}, compare)
		switch {
		case q.Descending:
			entries = entries[:at]
		case exact:
			entries = entries[at+1:]
		default:
			entries = entries[at:]
		}
	}
	inOrder := slices.All(entries)
	if q.Descending {
		inOrder = slices.Backward(entries)
	}
	for _, e := range inOrder {
		if len(found) == limit {
			break
		}
		if q.matches(e) {
			found = append(found, jobPosition{Name: e.Name, Group: e.Group, ID: e.ID})
		}
	}
	return found
}

// fewJobs is how many matches it is quicker to read the due times of than to look for among all.
const fewJobs = 2000

// byNextDue asks SQL for the order, since due times move all the time.
func (q *jobSearch) byNextDue(after *jobPosition, limit int) (found []jobPosition, err error) {
	var from *store.Mark
	if after != nil {
		from = &store.Mark{NextDueAt: after.NextDueAt, JobID: after.ID}
	}
	take := func(marks []store.Mark) {
		for _, mark := range marks {
			at, known := slices.BinarySearchFunc(q.view.ByID, &directory.Listing{ID: mark.JobID}, directory.CompareIDs)
			if known && q.matches(q.view.ByID[at]) {
				found = append(found, jobPosition{NextDueAt: mark.NextDueAt, ID: mark.JobID})
			}
		}
	}
	if few := q.walk(q.view.ByID, directory.CompareIDs, nil, fewJobs); len(few) < fewJobs {
		compare := func(a, b store.Mark) int {
			if q.Descending {
				a, b = b, a
			}
			return cmp.Or(cmp.Compare(a.NextDueAt, b.NextDueAt), cmp.Compare(a.JobID, b.JobID))
		}
		marks, err := q.session.Marks(store.IDsOf(few, func(p jobPosition) ID { return p.ID })...)
		slices.SortFunc(marks, compare)
		take(slices.DeleteFunc(marks, func(mark store.Mark) bool { return from != nil && compare(mark, *from) <= 0 }))
		return found, err
	}
	for size := 2 * limit; len(found) < limit; size *= 2 {
		marks, err := q.session.MarksByNextDue(from, q.Descending, size)
		take(marks)
		if err != nil || len(marks) < size {
			return found, err
		}
		from = &marks[size-1]
	}
	return found, nil
}

// CountJobs counts all the jobs that a filter matches.
func (s *Scheduler) CountJobs(ctx context.Context, filter JobFilter) (count int64, err error) {
	q, err := s.search(ctx, filter)
	if err != nil {
		return 0, err
	}
	for _, e := range q.view.ByID {
		if q.matches(e) {
			count++
		}
	}
	return count, nil
}

// JobIDs lists all the jobs that a filter matches, by name.
func (s *Scheduler) JobIDs(ctx context.Context, filter JobFilter) (ids []ID, err error) {
	q, err := s.search(ctx, filter)
	if err != nil {
		return nil, err
	}
	for _, e := range q.view.ByName {
		if q.matches(e) {
			ids = append(ids, e.ID)
		}
	}
	return ids, nil
}

// JobsByID returns those of the jobs that exist, deleted or not, in the given order.
func (s *Scheduler) JobsByID(ctx context.Context, ids []ID) ([]Job, error) { return s.jobs(ctx, ids) }

// GroupsInReach lists the groups that a request which makes a job or a freeze may name: those in use, or
// for a caller with only some groups, just those, spelled as their jobs spell them.
func (s *Scheduler) GroupsInReach(ctx context.Context) ([]string, error) {
	inUse, err := s.Groups(ctx)
	if reach := authority.Of(ctx).Reach; !reach.All() {
		return authority.GroupsNamed(append(reach.Names(), inUse...)...).Intersection(reach).Names(), err
	}
	return inUse, err
}

// DeletedGroups lists the groups that have only deleted jobs, up to MaxLimit of them.
func (s *Scheduler) DeletedGroups(ctx context.Context) ([]string, error) {
	view, err := s.visibleJobs(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	return slices.Clone(view.DeletedGroups[:min(len(view.DeletedGroups), MaxLimit)]), nil
}

// Groups lists the groups in use, up to MaxLimit of them.
func (s *Scheduler) Groups(ctx context.Context) ([]string, error) {
	view, err := s.visibleJobs(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	return slices.Clone(view.Groups[:min(len(view.Groups), MaxLimit)]), nil
}
