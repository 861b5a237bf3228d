package scheduler

import (
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// The limits on freezes.
const (
	longestFreezeDays = 366
	mostFreezeGroups  = 1000
	mostOpenFreezes   = 200
)

// checkFreeze gives what a definition makes of old, which has no id for a new freeze. The past stays as it
// was: a freeze starts no earlier than now, and one that has begun ends no earlier.
func checkFreeze(d FreezeDefinition, old store.Freeze, now int64) (store.Freeze, error) {
	var wrong problem.Fields
	row := old
	row.Groups, row.FoldedGroups = checkFreezeGroups(&wrong, d.Groups)
	row.Reason = strings.TrimSpace(d.Reason)
	typed.Line(&wrong, "reason", row.Reason, ReasonLimit)

	hasBegun := old.ID != 0 && old.StartsAt <= now
	from, until := millis(d.From), millis(d.Until)
	row.EndsAt = max(until, now)
	if !hasBegun {
		row.StartsAt = max(from, now)
	} else if from > now {
		wrong.Add("from", "cannot change, because the freeze has begun")
	}
	switch {
	case d.Until.IsZero():
		wrong.Add("until", "is required")
	case until <= from || hasBegun && until <= old.StartsAt:
		wrong.Add("until", "must be later than the start")
	case until <= now && !hasBegun:
		wrong.Add("until", "has passed: choose a time in the future")
	case until-row.StartsAt > (longestFreezeDays * 24 * time.Hour).Milliseconds():
		wrong.Add("until", "must be at most %d days after the start: to stop jobs for longer, disable them", longestFreezeDays)
	}
	return row, wrong.Err()
}

// checkFreezeGroups refuses a blank name. To drop it could leave none, and so freeze every group.
func checkFreezeGroups(wrong *problem.Fields, given []string) (names, folded []string) {
	names, folded = []string{}, []string{}
	if len(given) > mostFreezeGroups {
		wrong.Add("groups", "must be at most %d: with none, all groups are frozen", mostFreezeGroups)
		return names, folded
	}
	for _, name := range given {
		if strings.TrimSpace(name) == "" {
			wrong.Add("groups", "has a blank name: with no names at all, all groups are frozen")
			break
		}
		name = typed.Name(wrong, "groups", name)
		if !slices.Contains(folded, typed.Fold(name)) {
			names, folded = append(names, name), append(folded, typed.Fold(name))
		}
	}
	return names, folded
}

func (c *change) requireRoomForFreeze() error {
	rows, err := c.session.Freezes()
	open := 0
	for _, row := range rows {
		if row.EndsAt > c.now {
			open++
		}
	}
	if open >= mostOpenFreezes {
		return problem.New(problem.Conflict, "there are %d active and planned freezes already, which is the limit", mostOpenFreezes)
	}
	return err
}
