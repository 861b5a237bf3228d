package scheduler

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// move is a job of the files with its plan.
type move struct {
	*Filed
	*AlignedJob
}

func (m move) planned() Planned { return Planned{Wanted: &m.Wanted, PlanStep: &m.PlanStep} }

func (m move) changesJob() bool { return m.Action != "" || m.Turn != "" }

// Align takes every step of a plan in one transaction, or none. It refuses a plan that has a refusal, and one
// of whose jobs, calendars or pools someone has changed since. summary goes into the audit trail if
// anything changes.
func (s *Scheduler) Align(ctx context.Context, a *Alignment, summary audit.Entry) error {
	if refusal := a.firstRefusal(); refusal != nil {
		return refusal
	}
	if a.ForReader {
		return problem.New(problem.Forbidden, "your role may not change jobs")
	}
	moves, pruned := a.moves(), a.pruned()
	changes := len(pruned) > 0 || slices.ContainsFunc(moves, move.changesJob) ||
		slices.ContainsFunc(slices.Concat(a.Calendars, a.Pools), func(step AlignedSetting) bool { return step.Action != "" })
	if !changes && len(moves) == 0 {
		return nil
	}
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return err
	}
	err = s.change(ctx, func(c *change) error {
		if err := c.requireAsPlanned(a); err != nil {
			return err
		}
		if err := c.saveAlignedPools(ctx, a); err != nil {
			return err
		}
		if err := c.saveAlignedCalendars(ctx, a); err != nil {
			return err
		}
		if err := c.makeMoves(ctx, moves, handlers); err != nil {
			return err
		}
		if err := c.deleteAbsent(ctx, pruned); err != nil {
			return err
		}
		if changes {
			c.entries = append(c.entries, summary)
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.node.Cluster.Notices.Jobs.Send(ctx)
	for _, id := range pruned {
		s.tidyAfterDeleting(ctx, id)
	}
	return nil
}

func (a *Alignment) firstRefusal() (refusal *problem.Error) {
	for _, step := range slices.Concat(a.Calendars, a.Pools) {
		refusal = cmp.Or(refusal, step.Refusal)
	}
	for i := range a.Jobs {
		refusal = cmp.Or(refusal, a.Jobs[i].Refusal)
	}
	for _, j := range a.Absent {
		refusal = cmp.Or(refusal, j.Refusal)
	}
	return refusal
}

// moves gives the jobs of which anything is to be written. A job cannot fire between its change and the commit, so those that are firing go last.
func (a *Alignment) moves() (moves []move) {
	for i := range a.Jobs {
		if m := (move{&a.goal.Jobs[i], &a.Jobs[i]}); m.changesJob() || m.noteSource {
			moves = append(moves, m)
		}
	}
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(a.planned().writeOrder(), b.planned().writeOrder()) })
	return moves
}

func (a *Alignment) pruned() []ID {
	if !a.goal.Prune {
		return nil
	}
	return store.IDsOf(a.Absent, func(j AbsentJob) ID { return j.ID })
}

// requireAsPlanned goes by each job's last change of any kind, since a pause made after the plan must not be lifted either.
func (c *change) requireAsPlanned(a *Alignment) error {
	v := &planner{Scheduler: c.Scheduler, session: c.session}
	if err := v.readNames(); err != nil {
		return err
	}
	type seen struct {
		id         ID
		name       string
		lastChange int
	}
	var stored []seen
	for i := range a.Jobs {
		j, filed := &a.Jobs[i], &a.goal.Jobs[i]
		if holder := v.ids[filed.Key()]; holder != 0 && holder != j.ID {
			return changedMeanwhile(filed.Name)
		}
		if j.ID != 0 {
			stored = append(stored, seen{j.ID, filed.Name, j.LastChange})
		}
	}
	for _, j := range a.Absent {
		if a.goal.Prune {
			stored = append(stored, seen{j.ID, j.Name, j.LastChange})
		}
	}
	for batch := range slices.Chunk(stored, store.BatchSize) {
		rows, err := v.stored(store.IDsOf(batch, func(j seen) ID { return j.id }))
		if err != nil {
			return err
		}
		for _, j := range batch {
			if rows[j.id] == nil || rows[j.id].LastChange != j.lastChange {
				return changedMeanwhile(j.name)
			}
		}
	}
	return nil
}

func (c *change) makeMoves(ctx context.Context, moves []move, handlers handlerSet) error {
	c.newIDs = map[string]ID{}
	for _, m := range moves {
		if m.Action == Created {
			c.newIDs[m.Key()] = c.ids.Next(c.now)
		} else if m.Action == Edited && m.Before.Key() != m.Key() {
			c.newIDs[m.Key()] = m.ID
		}
	}
	write := func(batch []move, untilCommit time.Duration) error {
		return c.makeBatchOfMoves(ctx, batch, handlers, untilCommit)
	}
	return inBatches(moves, write, func(int) {})
}

// makeBatchOfMoves is told how long the transaction is expected to go on.
func (c *change) makeBatchOfMoves(ctx context.Context, batch []move, handlers handlerSet, untilCommit time.Duration) error {
	var changing []ID
	for _, m := range batch {
		if m.ID != 0 && m.changesJob() {
			changing = append(changing, m.ID)
		}
	}
	drafts, err := c.open(changing...)
	if err != nil {
		return err
	}
	draftOf := byJob(drafts, func(d *draft) ID { return d.ID })
	var sources []store.JobSource
	lastWrite := time.Now()
	for _, m := range batch {
		source := store.JobSource{JobID: m.ID, File: m.File, Version: m.Version, Enabled: m.Switch, AppliedBy: c.actor, AppliedAt: c.now}
		switch {
		case m.Action == Created:
			source.JobID, source.Version = c.newIDs[m.Key()], 1
			err = c.createPlanned(m.planned(), handlers, untilCommit)
		case m.changesJob():
			d := draftOf[m.ID][0]
			err = c.moveStored(m, d, handlers)
			source.Version = d.Version
		}
		if err != nil {
			return refusalOfWholeChange(m.Name, err)
		}
		if err := c.keepAlive(ctx, &lastWrite); err != nil {
			return err
		}
		if m.noteSource {
			sources = append(sources, source)
		}
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	return c.session.SaveJobSources(sources)
}

// moveStored edits a job while it is off, so that no definition runs with a switch that was not meant for it.
func (c *change) moveStored(m move, d *draft, handlers handlerSet) (err error) {
	if m.Turn == Disabled {
		err = c.turnOff(d)
	}
	if err == nil && m.Action == Edited {
		err = c.editPlanned(m.planned(), handlers, d)
	}
	if err == nil && m.Turn == Enabled {
		err = c.switchOn(d)
	}
	return err
}

// deleteAbsent leaves it to relink to refuse if a job that stays runs after one of them.
func (c *change) deleteAbsent(ctx context.Context, ids []ID) error {
	for batch := range slices.Chunk(ids, store.BatchSize) {
		drafts, err := c.open(batch...)
		if err != nil {
			return err
		}
		for _, d := range drafts {
			if err := c.remove(d); err != nil {
				return err
			}
		}
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	return c.session.DeleteJobSources(ids)
}
