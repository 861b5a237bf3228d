package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// FreezeDefinition is all that a person says about a freeze.
type FreezeDefinition struct {
	Groups []string  // None is all. Letter case does not matter.
	From   time.Time // Zero, or a time that has passed, is now.
	Until  time.Time // A due time at this very instant runs.
	Reason string
}

// Freeze holds some groups' jobs for a period: no attempt of theirs starts, and their due times are skipped.
type Freeze struct {
	FreezeDefinition
	ID                   ID
	Version              int
	CreatedBy            string
	CreatedAt, UpdatedAt time.Time
	// HasOtherGroups is set if it also holds groups that are hidden from the caller, which Groups leaves out.
	HasOtherGroups bool
}

// FreezeState is where a freeze stands.
type FreezeState string

// The states of a freeze.
const (
	FreezePlanned FreezeState = "planned"
	FreezeActive  FreezeState = "active"
	FreezeEnded   FreezeState = "ended"
)

// StateAt tells where the freeze stands at a time.
func (f Freeze) StateAt(at time.Time) FreezeState {
	switch {
	case !at.Before(f.Until):
		return FreezeEnded
	case at.Before(f.From):
		return FreezePlanned
	}
	return FreezeActive
}

// Covers reports whether the freeze is of a group, in any letter case.
func (f Freeze) Covers(group string) bool {
	return len(f.Groups) == 0 || slices.ContainsFunc(f.Groups, func(own string) bool { return typed.Fold(own) == typed.Fold(group) })
}

// Holds reports whether a job obeys the freeze. Belfry's own pruning obeys none.
func (f Freeze) Holds(j Job) bool {
	return f.Covers(j.Group) && (!j.System || store.ObeysFreezes(store.SystemNeed(j.Group, j.Name)))
}

func freezeOf(row store.Freeze) Freeze {
	return Freeze{
		FreezeDefinition: FreezeDefinition{Groups: slices.Clone(row.Groups), From: instant(row.StartsAt), Until: instant(row.EndsAt), Reason: row.Reason},
		ID:               row.ID, Version: row.Version, CreatedBy: row.CreatedBy, CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}
}

// Freezes lists the active freezes, then the planned ones, soonest first, then those that have ended, latest first.
func (s *Scheduler) Freezes(ctx context.Context) ([]Freeze, error) {
	freezes, err := s.FreezesIn(ctx, time.UnixMilli(0), time.UnixMilli(store.Never))
	now := s.Now()
	slices.SortStableFunc(freezes, func(a, b Freeze) int {
		if a.StateAt(now) == FreezeEnded || b.StateAt(now) == FreezeEnded {
			return b.Until.Compare(a.Until)
		}
		return a.From.Compare(b.From)
	})
	return freezes, err
}

// FreezesIn returns, in the order of their starts, the freezes that hold at some time from one instant
// through another. It costs one small statement.
func (s *Scheduler) FreezesIn(ctx context.Context, from, through time.Time) (found []Freeze, err error) {
	rows, err := s.store.Session(ctx).Freezes()
	for _, row := range rows {
		if row.Deleted || row.StartsAt > through.UnixMilli() || row.EndsAt <= from.UnixMilli() {
			continue
		}
		if f := freezeFor(authority.Of(ctx), row); f != nil {
			found = append(found, *f)
		}
	}
	return found, err
}

// Freeze returns one freeze.
func (s *Scheduler) Freeze(ctx context.Context, id ID) (Freeze, error) {
	row, err := findFreeze(s.store.Session(ctx), id)
	if err != nil {
		return Freeze{}, err
	}
	return *freezeFor(authority.Of(ctx), row), nil
}

// FreezeToChange is Freeze for a caller who is about to change it.
func (s *Scheduler) FreezeToChange(ctx context.Context, id ID) (Freeze, error) {
	row, err := freezeToChange(s.store.Session(ctx), id)
	return freezeOf(row), err
}

func findFreeze(session *store.Session, id ID) (store.Freeze, error) {
	rows, err := session.Freezes()
	if err != nil {
		return store.Freeze{}, err
	}
	if row := rows.WithID(id); row != nil && !row.Deleted && freezeFor(session.Authority(), *row) != nil {
		return *row, nil
	}
	return store.Freeze{}, problem.New(problem.NotFound, "there is no freeze %s", id.String())
}

// freezeBehind gives the freeze for which one of a row's due times was skipped, or nil.
func freezeBehind(session *store.Session, row *store.Execution, due int64) (*Freeze, error) {
	if row.Reason != store.Frozen {
		return nil, nil
	}
	rows, err := session.Freezes()
	if found := rows.At(row.JobGroup, due); found != nil {
		return freezeFor(session.Authority(), *found), nil
	}
	return nil, err
}

// changeFreezes is a change that has waited for every attempt that was beginning on any node, and
// that every later one will see.
func (s *Scheduler) changeFreezes(ctx context.Context, work func(*change) error) error {
	return s.change(ctx, func(c *change) error {
		if err := c.session.LockFreezes(c.now); err != nil {
			return err
		}
		c.now, c.movedWork = c.clock.Millis(), true
		return work(c)
	})
}

// CreateFreeze stores a new freeze. Once it has returned, nothing inside the freeze starts on any node.
func (s *Scheduler) CreateFreeze(ctx context.Context, definition FreezeDefinition) (Freeze, error) {
	// A faulty one is refused before the cluster is made to wait.
	if _, err := checkFreeze(definition, store.Freeze{}, s.clock.Millis()); err != nil {
		return Freeze{}, err
	}
	if err := requireFreezable(authority.Of(ctx), definition.Groups); err != nil {
		return Freeze{}, err
	}
	var row store.Freeze
	err := s.changeFreezes(ctx, func(c *change) (err error) {
		if row, err = checkFreeze(definition, store.Freeze{CreatedBy: c.actor, CreatedAt: c.now}, c.now); err != nil {
			return err
		}
		if err := c.requireRoomForFreeze(); err != nil {
			return err
		}
		return c.saveFreeze("freeze.create", &row)
	})
	return freezeOf(row), err
}

// UpdateFreeze replaces the definition of a freeze that has not ended, unless it has been edited since the
// given version. Version 0 replaces whatever is there. One that has begun keeps its start, and an end
// that has passed ends it now.
func (s *Scheduler) UpdateFreeze(ctx context.Context, id ID, version int, definition FreezeDefinition) (Freeze, error) {
	var row store.Freeze
	err := s.changeFreezes(ctx, func(c *change) error {
		old, err := freezeToChange(c.session, id)
		switch {
		case err != nil:
			return err
		case old.EndsAt <= c.now:
			return problem.New(problem.Conflict, "this freeze has ended, so it cannot be changed: make a new one")
		case version != 0 && version != old.Version:
			return problem.New(problem.Conflict, "someone else has edited this freeze meanwhile: open it again to see their changes")
		}
		if row, err = checkFreeze(definition, old, c.now); err != nil {
			return err
		}
		if err := requireFreezable(authority.Of(ctx), row.Groups); err != nil {
			return err
		}
		if !slices.Equal(row.FoldedGroups, old.FoldedGroups) {
			if err := c.session.ThawFreeze(id); err != nil {
				return err
			}
		}
		return c.saveFreeze("freeze.edit", &row)
	})
	return freezeOf(row), err
}

// EndFreeze ends a freeze that has begun, unless it has ended already.
func (s *Scheduler) EndFreeze(ctx context.Context, id ID) (Freeze, error) {
	var row store.Freeze
	err := s.changeFreezes(ctx, func(c *change) (err error) {
		switch row, err = freezeToChange(c.session, id); {
		case err != nil || row.EndsAt <= c.now:
			return err
		case row.StartsAt > c.now:
			return problem.New(problem.Conflict, "this freeze has not begun: delete it instead")
		}
		row.EndsAt = c.now
		return c.saveFreeze("freeze.end", &row)
	})
	return freezeOf(row), err
}

// DeleteFreeze removes a freeze, and so ends one that is active. The due times that it has held stay frozen.
func (s *Scheduler) DeleteFreeze(ctx context.Context, id ID) error {
	return s.changeFreezes(ctx, func(c *change) error {
		row, err := freezeToChange(c.session, id)
		if err != nil {
			return err
		}
		if row.StartsAt > c.now {
			c.entries = append(c.entries, freezeEntry("freeze.delete", row))
			return c.session.DeleteFreeze(id)
		}
		row.EndsAt, row.Deleted = min(row.EndsAt, c.now), true
		return c.saveFreeze("freeze.delete", &row)
	})
}

func (c *change) saveFreeze(action string, row *store.Freeze) error {
	row.Version, row.UpdatedAt = row.Version+1, c.now
	if err := c.session.SaveFreeze(row); err != nil {
		return err
	}
	c.entries = append(c.entries, freezeEntry(action, *row))
	return nil
}

// AllGroups is the subject of the audit entries of a freeze that names no group.
const AllGroups = "all groups"

func freezeEntry(action string, row store.Freeze) audit.Entry {
	period := instant(row.StartsAt).Format(time.RFC3339) + " " + instant(row.EndsAt).Format(time.RFC3339)
	return audit.Entry{
		Action: action, SubjectKind: "freeze", SubjectID: row.ID.String(),
		Subject: cmp.Or(strings.Join(row.Groups, ", "), AllGroups), Detail: strings.TrimSpace(period + " " + row.Reason),
	}
}

// forgetFreezes deletes the freezes that ended before a time. Most often there is none, and nothing is locked.
func (s *Scheduler) forgetFreezes(ctx context.Context, before int64) error {
	rows, err := s.store.Session(ctx).Freezes()
	if !slices.ContainsFunc(rows, func(row store.Freeze) bool { return row.EndsAt < before }) {
		return err
	}
	return s.changeFreezes(ctx, func(c *change) error { return c.session.ForgetFreezes(before) })
}
