package scheduler

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
)

// Changed is what one action did to many jobs.
type Changed struct {
	Done    int // The jobs that it changed.
	Already int // Those that were as asked before.
	Refused []Refused
}

// Refused is a job that an action could not change, and why.
type Refused struct {
	ID   ID
	Name string // Empty if there is no such job.
	Why  *problem.Error
}

// EnableJobs is EnableJob for each job that allows it.
func (s *Scheduler) EnableJobs(ctx context.Context, ids []ID) (Changed, error) {
	return s.changeEach(ctx, ids, unlessDeleted((*change).switchOn))
}

// DisableJobs is DisableJob for each job that allows it.
func (s *Scheduler) DisableJobs(ctx context.Context, ids []ID, pause Pause) (Changed, error) {
	pause, err := pause.checked(s.Now())
	if err != nil {
		return Changed{}, err
	}
	return s.changeEach(ctx, ids, unlessDeleted(func(c *change, d *draft) error { return c.switchOff(d, pause) }))
}

// DeleteJobs is DeleteJob for each job that allows it.
func (s *Scheduler) DeleteJobs(ctx context.Context, ids []ID) (Changed, error) {
	ids, err := s.upstreamFirst(ctx, ids)
	if err != nil {
		return Changed{}, err
	}
	slices.Reverse(ids) // A job can go once those that follow it have gone.
	changed, err := s.changeInOrder(ctx, ids, func(c *change, d *draft) error {
		if d.DeletedIn != 0 {
			return nil
		}
		return c.delete(d)
	})
	if err != nil {
		return changed, err
	}
	kept := byJob(changed.Refused, func(r Refused) ID { return r.ID })
	for _, id := range ids {
		if kept[id] == nil {
			s.tidyAfterDeleting(ctx, id)
		}
	}
	return changed, nil
}

// UndeleteJobs is UndeleteJob for each job that allows it.
func (s *Scheduler) UndeleteJobs(ctx context.Context, ids []ID) (Changed, error) {
	ids, err := s.upstreamFirst(ctx, ids)
	if err != nil {
		return Changed{}, err
	}
	return s.changeInOrder(ctx, ids, func(c *change, d *draft) error {
		if d.DeletedIn == 0 {
			return nil
		}
		return c.undelete(d)
	})
}

func unlessDeleted(work func(*change, *draft) error) func(*change, *draft) error {
	return func(c *change, d *draft) error {
		if d.DeletedIn != 0 {
			return problem.New(problem.Conflict, "it is deleted")
		}
		return work(c, d)
	}
}

// jobsPerChange keeps each transaction short, since the due times of its jobs wait for it.
const jobsPerChange = 50

// changeEach does work on each job, which must refuse before it writes anything. After an error,
// the result still counts the jobs that were changed until then.
func (s *Scheduler) changeEach(ctx context.Context, ids []ID, work func(*change, *draft) error) (Changed, error) {
	return s.changeInOrder(ctx, slices.Compact(slices.Sorted(slices.Values(ids))), work)
}

// changeInOrder is changeEach for ids that have an order and no repeats.
func (s *Scheduler) changeInOrder(ctx context.Context, ids []ID, work func(*change, *draft) error) (all Changed, err error) {
	for part := range slices.Chunk(ids, jobsPerChange) {
		var refused []Refused
		var done int
		err := s.change(ctx, func(c *change) (err error) {
			refused, err = c.each(part, work)
			done = len(c.jobs)
			return err
		})
		if err != nil {
			return all, err
		}
		all.Done += done
		all.Already += len(part) - done - len(refused)
		all.Refused = append(all.Refused, refused...)
	}
	return all, nil
}

func (c *change) each(ids []ID, work func(*change, *draft) error) (refused []Refused, err error) {
	drafts, err := c.lock(ids...)
	if err != nil {
		return nil, err
	}
	draftOf := byJob(drafts, func(d *draft) ID { return d.ID })
	for _, id := range ids {
		name, err := "", noSuchJob(id)
		for _, d := range draftOf[id] {
			name, err = c.workOn(d, work)
		}
		why, err := problem.Split(err)
		if err != nil {
			return nil, err
		}
		if why != nil {
			refused = append(refused, Refused{ID: id, Name: name, Why: why})
		}
	}
	return refused, nil
}

// workOn gives the job's name too, unless the job is hidden from the caller.
func (c *change) workOn(d *draft, work func(*change, *draft) error) (name string, err error) {
	err = c.requireDraft(d)
	if problem.Is(err, problem.NotFound) {
		return "", err
	}
	if err := cmp.Or(err, c.readable(d.Definition)); err != nil {
		return d.Name, err
	}
	return d.Name, work(c, d)
}
