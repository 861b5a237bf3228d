package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
)

// Planned is a wanted job with the step that PlanJobs gave it, which is not a refusal.
type Planned struct {
	*Wanted
	*PlanStep
}

// ImportJobs takes every step in one transaction, or none: it refuses if a job is no longer as it
// was planned with. summary goes into the audit trail, beside each job's own entry.
func (s *Scheduler) ImportJobs(ctx context.Context, plan []Planned, summary audit.Entry, progress func(done int)) error {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return err
	}
	// A job cannot fire between its edit and the commit, so those that are firing go last.
	plan = slices.Clone(plan)
	slices.SortStableFunc(plan, func(a, b Planned) int { return cmp.Compare(a.writeOrder(), b.writeOrder()) })
	err = s.change(ctx, func(c *change) error {
		v := &planner{Scheduler: s, session: c.session, handlers: handlers}
		if err := v.readNames(); err != nil {
			return err
		}
		c.newIDs = map[string]ID{}
		for _, p := range plan {
			if p.Action == Created {
				c.newIDs[p.Key()] = c.ids.Next(c.now)
			}
		}
		if err := c.createPlannedPools(ctx, plan); err != nil {
			return err
		}
		if err := c.createPlannedCalendars(ctx, plan); err != nil {
			return err
		}
		write := func(batch []Planned, untilCommit time.Duration) error { return c.takeSteps(ctx, v, batch, untilCommit) }
		if err := inBatches(plan, write, progress); err != nil {
			return err
		}
		c.entries = append(c.entries, summary)
		return nil
	})
	if err == nil {
		s.node.Cluster.Notices.Jobs.Send(ctx)
	}
	return err
}

// writeOrder is highest for the jobs that suffer most from being locked until the commit.
func (p Planned) writeOrder() int {
	switch {
	case p.Action == Edited && p.Enabled:
		return 2
	case p.Action == Created && p.Enabled:
		return 1
	}
	return 0
}

// takeSteps writes a batch. untilCommit is how long the transaction is expected to go on.
func (c *change) takeSteps(ctx context.Context, v *planner, batch []Planned, untilCommit time.Duration) error {
	var edited, kept []ID
	for _, p := range batch {
		if v.ids[p.Key()] != p.ID {
			return changedMeanwhile(p.Name)
		}
		if p.Action == Edited {
			edited = append(edited, p.ID)
		} else if p.ID != 0 {
			kept = append(kept, p.ID)
		}
	}
	rows, err := v.stored(kept)
	if err != nil {
		return err
	}
	drafts, err := c.open(edited...)
	if err != nil {
		return err
	}
	draftOf := byJob(drafts, func(d *draft) ID { return d.ID })
	for _, d := range drafts {
		rows[d.ID] = &d.Job
	}
	lastWrite := time.Now()
	for _, p := range batch {
		switch {
		case p.ID != 0 && rows[p.ID].Version != p.Version:
			return changedMeanwhile(p.Name)
		case p.Action == Created:
			err = c.createPlanned(p, v.handlers, untilCommit)
		case p.Action == Edited:
			err = c.editPlanned(p, v.handlers, draftOf[p.ID][0])
		}
		if err != nil {
			return refusalOfWholeChange(p.Name, err)
		}
		if err := c.keepAlive(ctx, &lastWrite); err != nil {
			return err
		}
	}
	return c.flush(ctx)
}

// withoutSecrets begins the reason of a job that arrived disabled for want of them.
const withoutSecrets = "imported without its secrets: "

func (c *change) createPlanned(p Planned, handlers handlerSet, untilCommit time.Duration) error {
	wanted, err := c.fitSecrets(*p.Wanted, nil, handlers)
	if err != nil {
		return err
	}
	valid, err := c.check(wanted.Definition, nil, handlers, c.guards, c.time())
	if err != nil {
		return err
	}
	d := c.freshWithID(c.newIDs[p.Key()])
	if err := c.define(d, valid); err != nil {
		return err
	}
	if p.Enabled {
		// No node sees the job before the commit, so a due time before then could only be missed.
		now := c.now
		c.now += untilCommit.Milliseconds()
		if spec := p.After.Schedule; !spec.At.IsZero() {
			c.now = now // Its one due time must have an outcome, even so.
		}
		err, c.now = c.enable(d), now
	}
	if !d.Enabled && len(wanted.lacks) > 0 {
		var lacking []string
		for _, slot := range wanted.lacks {
			lacking = append(lacking, slot.Param)
		}
		d.DisabledBy, d.DisabledReason = c.actor, fmt.Sprintf("%s%.200s", withoutSecrets, strings.Join(slices.Compact(lacking), ", "))
	}
	c.save(d, Created, "")
	return err
}

func (c *change) editPlanned(p Planned, handlers handlerSet, d *draft) error {
	wanted, err := c.fitSecrets(*p.Wanted, &d.Job, handlers)
	if err != nil {
		return err
	}
	valid, err := c.check(wanted.Definition, &d.Job, handlers, c.guards, c.time())
	if err != nil {
		return err
	}
	return c.edit(d, valid, Edited)
}
