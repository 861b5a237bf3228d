package scheduler

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/internal/base/urlprefix"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// OtherGroups is the group of the limit that holds for every group without one of its own.
	OtherGroups = store.OtherGroups
	// Anything is the entry of a limit's list that allows all of its kind.
	Anything = limits.Any
	// MostGroupLimits is how many limits there can be.
	MostGroupLimits = 1000
)

// LimitLists say what a group's jobs may use. An empty list allows nothing of its kind.
type LimitLists = store.LimitLists

// GroupLimitDefinition is all that an admin says about a group's limit.
type GroupLimitDefinition struct {
	Group string
	LimitLists
}

// Validate tidies the definition, and reports all that is wrong with it.
func (d *GroupLimitDefinition) Validate() error {
	var wrong problem.Fields
	d.Group = typed.Name(&wrong, "group", d.Group)
	d.Handlers = checkLines(&wrong, "handlers", d.Handlers, 2*NameLimit)
	d.URLs = checkLines(&wrong, "urls", d.URLs, prefixLimit)
	for i, prefix := range d.URLs {
		_, err := urlprefix.ParsePrefix(prefix)
		if refused, ok := errors.AsType[*problem.Error](err); ok && prefix != Anything {
			wrong.Add("urls", "prefix %d %s", i+1, refused.Message)
		}
	}
	d.Secrets = checkLines(&wrong, "secrets", d.Secrets, NameLimit)
	d.Agents = checkLines(&wrong, "agents", d.Agents, NameLimit)
	d.Pools = checkLines(&wrong, "pools", d.Pools, NameLimit)
	return wrong.Err()
}

// GroupLimit bounds what the dynamic jobs of a group may use.
type GroupLimit struct {
	GroupLimitDefinition
	ID                   ID
	Version              int
	CreatedAt, UpdatedAt time.Time
}

func groupLimitOf(row store.GroupLimit) GroupLimit {
	return GroupLimit{
		GroupLimitDefinition: GroupLimitDefinition{Group: row.Group, LimitLists: row.LimitLists},
		ID:                   row.ID, Version: row.Version, CreatedAt: instant(row.CreatedAt), UpdatedAt: instant(row.UpdatedAt),
	}
}

// GroupLimits lists the limits by group.
func (s *Scheduler) GroupLimits(ctx context.Context) ([]GroupLimit, error) {
	rows, err := s.store.Session(ctx).GroupLimits()
	found := make([]GroupLimit, len(rows))
	for i, row := range rows {
		found[i] = groupLimitOf(row)
	}
	return found, err
}

// GroupLimit returns one limit.
func (s *Scheduler) GroupLimit(ctx context.Context, id ID) (GroupLimit, error) {
	row, err := findGroupLimit(s.store.Session(ctx), id)
	return groupLimitOf(row), err
}

func findGroupLimit(session *store.Session, id ID) (store.GroupLimit, error) {
	row, err := session.GroupLimit(id)
	switch {
	case err != nil:
		return store.GroupLimit{}, err
	case row == nil:
		return store.GroupLimit{}, problem.New(problem.NotFound, "there is no group limit %s", id.String())
	}
	return *row, nil
}

// CreateGroupLimit stores a new limit, unless jobs break it.
func (s *Scheduler) CreateGroupLimit(ctx context.Context, definition GroupLimitDefinition) (GroupLimit, error) {
	return s.saveGroupLimit(ctx, definition, func(c *change) (store.GroupLimit, error) { return store.GroupLimit{CreatedAt: c.now}, nil })
}

// UpdateGroupLimit replaces a limit's lists, unless jobs break them or it has been edited since the given
// version. Version 0 replaces whatever is there.
func (s *Scheduler) UpdateGroupLimit(ctx context.Context, id ID, version int, definition GroupLimitDefinition) (GroupLimit, error) {
	return s.saveGroupLimit(ctx, definition, func(c *change) (store.GroupLimit, error) {
		old, err := findGroupLimit(c.session, id)
		if err == nil && version != 0 && version != old.Version {
			err = problem.New(problem.Conflict, "someone else has edited this limit meanwhile: open it again to see their changes")
		}
		return old, err
	})
}

func (s *Scheduler) saveGroupLimit(ctx context.Context, definition GroupLimitDefinition, open func(*change) (store.GroupLimit, error)) (GroupLimit, error) {
	if err := definition.Validate(); err != nil {
		return GroupLimit{}, err
	}
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return GroupLimit{}, err
	}
	var row store.GroupLimit
	err = s.change(ctx, func(c *change) error {
		old, err := open(c)
		if err != nil {
			return err
		}
		row = old
		row.Group, row.FoldedGroup, row.LimitLists = definition.Group, typed.Fold(definition.Group), definition.LimitLists
		if err := c.requireRoomForLimit(row, old); err != nil {
			return err
		}
		action, changed := "limit.create", ""
		if old.ID != 0 {
			action, changed = "limit.edit", changedLists(old, row)
		}
		if old.ID != 0 && changed == "" {
			return nil
		}
		row.Version, row.UpdatedAt = old.Version+1, c.now
		if err := c.session.SaveGroupLimit(&row); err != nil {
			return err
		}
		c.entries = append(c.entries, groupLimitEntry(action, row, changed))
		return c.requireJobsWithinLimit(row.FoldedGroup, handlers)
	})
	return groupLimitOf(row), err
}

func (c *change) requireRoomForLimit(row, old store.GroupLimit) error {
	if old.ID != 0 && old.FoldedGroup != row.FoldedGroup {
		return problem.InField(problem.Invalid, "group", "cannot change: add a limit for the other group")
	}
	others, err := c.session.GroupLimits()
	switch {
	case err != nil || old.ID != 0:
		return err
	case len(others) >= MostGroupLimits:
		return problem.New(problem.Conflict, "there are %d group limits already, and there cannot be more", MostGroupLimits)
	case slices.ContainsFunc(others, func(other store.GroupLimit) bool { return other.FoldedGroup == row.FoldedGroup }):
		return problem.InField(problem.Conflict, "group", "has a limit already")
	}
	return nil
}

func changedLists(was, is store.GroupLimit) string {
	var fields []string
	for field, same := range map[string]bool{
		"group": was.Group == is.Group, "handlers": slices.Equal(was.Handlers, is.Handlers), "urls": slices.Equal(was.URLs, is.URLs),
		"secrets": slices.Equal(was.Secrets, is.Secrets), "agents": slices.Equal(was.Agents, is.Agents), "pools": slices.Equal(was.Pools, is.Pools),
	} {
		if !same {
			fields = append(fields, field)
		}
	}
	slices.Sort(fields)
	return strings.Join(fields, ", ")
}

// DeleteGroupLimit removes a limit. Its group then falls under the limit for other groups, so it is
// refused if jobs break that one.
func (s *Scheduler) DeleteGroupLimit(ctx context.Context, id ID) error {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return err
	}
	return s.change(ctx, func(c *change) error {
		row, err := findGroupLimit(c.session, id)
		if err != nil {
			return err
		}
		if err := c.session.DeleteGroupLimit(id); err != nil {
			return err
		}
		c.entries = append(c.entries, groupLimitEntry("limit.delete", row, ""))
		return c.requireJobsWithinLimit(row.FoldedGroup, handlers)
	})
}

func groupLimitEntry(action string, row store.GroupLimit, detail string) audit.Entry {
	return audit.Entry{Action: action, SubjectKind: "limit", SubjectID: row.ID.String(), Subject: row.Group, Detail: detail}
}
