package scheduler

import (
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// This file keeps one thing true: every dynamic job keeps to its group's limit. Changes to limits and to
// jobs both hold the job revision, so neither can come between the other's check and its write.

// limitShelf is the limits that one change has read, by the groups that they hold for.
type limitShelf struct {
	session *store.Session
	read    map[string]*limits.Limit
}

// over gives the limit that holds for a group, or nil.
func (shelf *limitShelf) over(group string) (*limits.Limit, error) {
	if limit, known := shelf.read[group]; known {
		return limit, nil
	}
	row, err := shelf.session.LimitOver(group)
	if err != nil {
		return nil, err
	}
	shelf.read[group] = nil
	if row != nil {
		shelf.read[group] = limits.Of(row.LimitLists)
	}
	return shelf.read[group], nil
}

// judgeByLimit blames all that a dynamic job uses and its group may not.
func judgeByLimit(wrong *problem.Fields, limit *limits.Limit, job *templated.Job, pool string) {
	limit.JudgeHandler(wrong, job)
	limit.JudgeParams(wrong, job)
	limit.JudgePool(wrong, job.Group, pool)
}

// checkLimit holds a definition to its group's limit. Its params have been checked, which gave result.
func (s *Scheduler) checkLimit(wrong *problem.Fields, d Definition, result checked, old *store.Job, handlers handlerSet, guards guards) error {
	limit, err := guards.limits.over(d.Group)
	if limit == nil {
		return err
	}
	handler, known := handlers.find(d.Handler)
	switch {
	case known:
		values := params.Values{}
		maps.Copy(values, d.Params)
		maps.Copy(values, result.secrets)
		judgeByLimit(wrong, limit, handler.templated(d.Group, values), d.Pool)
	case old != nil && d.Handler == old.Handler:
		job, err := s.asTemplated(old, handlers)
		if err != nil {
			return err
		}
		job.Group = d.Group
		judgeByLimit(wrong, limit, job, d.Pool)
	}
	return nil
}

// asTemplated gives a stored job with its sealed params, since a URL or a named secret may be among them.
func (s *Scheduler) asTemplated(row *store.Job, handlers handlerSet) (*templated.Job, error) {
	handler, known := handlers.find(row.Handler)
	if !known {
		handler.Key = row.Handler
	}
	values, err := s.values(row.Handler, row.Params, row.Secrets)
	return handler.templated(row.Group, values), err
}

// breachesOf lists how a stored job breaks its group's limit.
func (c *change) breachesOf(row *store.Job, handlers handlerSet) (wrong problem.Fields, err error) {
	limit, err := c.guards.limits.over(row.Group)
	if limit == nil || row.System() {
		return nil, err
	}
	job, err := c.asTemplated(row, handlers)
	if err != nil {
		return nil, err
	}
	rules, _ := c.node.Catalog.Rules(row.Policy) // Even a policy from a newer version gives its pool.
	judgeByLimit(&wrong, limit, job, rules.Pool)
	return wrong, nil
}

// checkOneOffLimit holds one-off params to the group's limit. A system job's handler is its code's choice.
func checkOneOffLimit(row *store.Job, job *templated.Job, guards guards) error {
	limit, err := guards.limits.over(row.Group)
	if limit == nil {
		return err
	}
	var wrong problem.Fields
	if !row.System() {
		limit.JudgeHandler(&wrong, job)
	}
	limit.JudgeParams(&wrong, job)
	return wrong.Err()
}

// requireJobsWithinLimit refuses a change to a folded group's limit that leaves jobs outside it, and names some.
func (c *change) requireJobsWithinLimit(foldedGroup string, handlers handlerSet) error {
	const mostNamed = 5
	if limit, err := c.guards.limits.over(foldedGroup); limit == nil {
		return err
	}
	var named []string
	var first phrase.Phrase
	count := 0
	for after := ID(0); ; {
		rows, err := c.session.JobsUnderLimit(foldedGroup, after)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			break
		}
		for i := range rows {
			breaches, err := c.breachesOf(&rows[i], handlers)
			if err != nil {
				return err
			}
			if len(breaches) == 0 {
				continue
			}
			count++
			if count == 1 {
				first = breaches[0].Message
			}
			if count <= mostNamed {
				named = append(named, rows[i].Group+"/"+rows[i].Name)
			}
		}
		after = rows[len(rows)-1].ID
	}
	if count == 0 {
		return nil
	}
	if count > mostNamed {
		named = append(named, "…")
	}
	return &problem.Error{Kind: problem.Conflict, Message: phrase.Count(count,
		"%d job would be outside its limit, so change, move or delete it first: %s. The cause: %s",
		"%d jobs would be outside their limit, so change, move or delete them first: %s. The first one's cause: %s",
		count, strings.Join(named, ", "), first)}
}

// renameInLimits keeps a renamed pool or agent allowed to the groups whose lists allow it.
func (c *change) renameInLimits(listOf func(*LimitLists) *[]string, old, renamed string) error {
	rows, err := c.session.GroupLimits()
	if err != nil {
		return err
	}
	for i := range rows {
		row, list := &rows[i], listOf(&rows[i].LimitLists)
		entries := limits.Renamed(*list, old, renamed)
		if slices.Equal(entries, *list) {
			continue
		}
		*list = entries
		row.Version, row.UpdatedAt = row.Version+1, c.now
		if err := c.session.SaveGroupLimit(row); err != nil {
			return err
		}
	}
	return nil
}

// RenameAgentInLimits keeps a renamed agent allowed to the groups whose limits allow it.
func (a Amendment) RenameAgentInLimits(old, renamed string) error {
	return a.change.renameInLimits(func(lists *LimitLists) *[]string { return &lists.Agents }, old, renamed)
}
