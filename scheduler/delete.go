package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// DeleteJob deletes a job and cancels its unfinished executions. Its versions stay, and its history
// until that expires.
func (s *Scheduler) DeleteJob(ctx context.Context, id ID) error {
	_, err := s.changeJob(ctx, id, (*change).delete)
	if err == nil {
		s.tidyAfterDeleting(ctx, id)
	}
	return err
}

func (c *change) delete(d *draft) error {
	if d.System() {
		members, err := c.membersIn(c.session)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(members, func(m member) bool { return m.Alive && m.Can(d.Need()) }); i >= 0 {
			return problem.New(problem.Conflict, "the node %q declares this system job in its code: disable the job instead", members[i].Name)
		}
	}
	if err := c.refuseFollowed(d); err != nil {
		return err
	}
	return c.remove(d)
}

// remove deletes a job that may go.
func (c *change) remove(d *draft) error {
	if err := c.endCatchUp(d, true); err != nil {
		return err
	}
	if err := c.stopSchedule(d); err != nil {
		return err
	}
	if err := c.cancelBackfills(d.ID); err != nil {
		return err
	}
	if err := c.cancelAll(c.session, d.ID); err != nil {
		return err
	}
	if err := c.session.DropIncidents(d.ID); err != nil {
		return err
	}
	d.Enabled, d.DisabledUntil, d.DeletedIn, c.movedWork = false, 0, c.revision, true
	c.save(d, Deleted, "")
	return nil
}

func (s *Scheduler) tidyAfterDeleting(ctx context.Context, id ID) {
	// An outcome may have opened an incident while the deletion was committing. If this fails, pruning ends it.
	_ = s.store.Session(context.WithoutCancel(ctx)).DropIncidentsIfDeleted(id)
	if s.Health().Redis {
		_ = s.node.Cluster.Coord.Forget(ctx, id) // A claim left behind is a few bytes that nothing reads.
	}
}

// UndeleteJob brings a deleted job back, disabled. It keeps its name unless another is given, which
// it needs if its own has been taken meanwhile.
func (s *Scheduler) UndeleteJob(ctx context.Context, id ID, name string) (Job, error) {
	var wrong problem.Fields
	if name != "" {
		name = typed.Name(&wrong, "name", name)
	}
	if err := wrong.Err(); err != nil {
		return Job{}, err
	}
	err := s.change(ctx, func(c *change) error {
		d, err := c.openOne(id)
		if err != nil || d.DeletedIn == 0 {
			return err
		}
		if name != "" && name != d.Name {
			if d.System() {
				return problem.InField(problem.Invalid, "name", "belongs to the code of this system job")
			}
			d.Name = name
		}
		return c.undelete(d)
	})
	if err != nil {
		return Job{}, err
	}
	return s.Job(ctx, id)
}

func (c *change) undelete(d *draft) error {
	if err := c.requireFreeName(d.ID, d.Definition); err != nil {
		return err
	}
	// Jobs that come back in this same change are not stored yet.
	if slices.ContainsFunc(c.jobs, func(j store.Job) bool { return j.FoldedName == typed.Fold(d.Name) && j.FoldedGroup == d.FoldedGroup }) {
		return problem.InField(problem.Conflict, "name", "is taken by another job in the group %q", d.Group)
	}
	if err := c.requirePoolOf(d); err != nil {
		return err
	}
	if breaches, err := c.breachesOf(&d.Job, c.handlers); err != nil || len(breaches) > 0 {
		return cmp.Or(err, breaches.Err())
	}
	if err := c.refuseUndeleting(d); err != nil {
		return err
	}
	if err := c.guardUndeleting(d); err != nil {
		return err
	}
	stored, err := c.giveWorkingDays(d.Schedule) // Its calendar may have changed, or gone, meanwhile.
	if err != nil {
		return err
	}
	d.Schedule = stored
	d.DeletedIn, d.DisabledBy, d.DisabledReason = 0, "", ""
	c.save(d, Undeleted, "")
	return nil
}

// guardUndeleting lets a guard drop a param that names something which has gone meanwhile.
func (c *change) guardUndeleting(d *draft) error {
	if c.config.Guards[d.Handler] == nil {
		return nil
	}
	values, err := c.values(d.Handler, d.Params, "")
	if err != nil {
		return err
	}
	had := len(values)
	if err := c.guards.judge(d.Handler, Proposal{Group: d.Group, Params: values, Before: values, Undeleting: true}); err != nil || len(values) == had {
		return err
	}
	encoded, err := json.Marshal(values)
	d.Params = string(encoded)
	return err
}
