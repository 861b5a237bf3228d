package scheduler

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
)

// AbsentJob is a dynamic job of a goal's groups that its files lack.
type AbsentJob struct {
	Absent
	// These are set only for a goal that prunes.
	LastChange int
	Refusal    *problem.Error
}

// absentFrom lists the absent jobs by group and name. Workflows are then judged without those that are to go.
func (v *planner) absentFrom(goal Goal) (absent []AbsentJob, err error) {
	filed, filledGroups := map[ID]bool{}, map[string]bool{}
	keys := slices.Clone(goal.Faulty)
	for i := range goal.Jobs {
		keys = append(keys, goal.Jobs[i].Key())
	}
	for _, key := range keys {
		filed[v.ids[key]], filledGroups[definition.GroupOfKey(key)] = true, true
	}
	var members []store.GroupMember
	for groups := range slices.Chunk(goal.Groups.Folded(), store.BatchSize) {
		more, err := v.session.DynamicJobsIn(groups)
		if err != nil {
			return nil, err
		}
		members = append(members, slices.DeleteFunc(more, func(m store.GroupMember) bool { return filed[m.ID] })...)
	}
	slices.SortFunc(members, func(a, b store.GroupMember) int {
		return cmp.Or(strings.Compare(a.FoldedGroup, b.FoldedGroup), strings.Compare(a.FoldedName, b.FoldedName))
	})
	for batch := range slices.Chunk(members, store.BatchSize) {
		rows, err := v.stored(store.IDsOf(batch, func(m store.GroupMember) ID { return m.ID }))
		if err != nil {
			return nil, err
		}
		for _, m := range batch {
			if row := rows[m.ID]; row != nil {
				j := AbsentJob{Absent: Absent{ID: m.ID, Group: m.Group, Name: m.Name, Enabled: m.Enabled}}
				if goal.Prune {
					j.LastChange, j.Refusal = row.LastChange, v.planDeleting(row, filledGroups[m.FoldedGroup])
				}
				absent = append(absent, j)
			}
		}
	}
	return absent, nil
}

func (v *planner) planDeleting(row *store.Job, filesHaveItsGroup bool) *problem.Error {
	switch newer, isNewer := errors.AsType[*problem.Error](v.readable(row.Definition)); {
	case !filesHaveItsGroup:
		return problem.New(problem.Invalid, "the files hold no job of its group, so nothing in that group is pruned")
	case !v.may.RemoveJobs.Has(row.Group):
		return problem.New(problem.Forbidden, "your role may not delete jobs")
	case isNewer:
		return newer
	}
	if gone := (proposal{Link: row.Link()}); gone.concernsWorkflows() {
		gone.DeletedIn = 1
		v.leaving = append(v.leaving, gone)
	}
	return nil
}

// refuseBrokenFollowers looks after the jobs that stay as they are: none may lose a job that it runs
// after, or use a result by a name that has gone.
func (v *planner) refuseBrokenFollowers(a *Alignment) error {
	proposals, renamed := slices.Clone(v.leaving), map[ID]bool{}
	for i := range a.Jobs {
		j := &a.Jobs[i]
		if p := j.proposal; j.Action != "" && p.concernsWorkflows() {
			p.ID = v.idOf(a.goal.Jobs[i].Key())
			proposals, renamed[p.ID] = append(proposals, p), j.Before != nil && j.Before.Key() != j.After.Key()
		}
	}
	if len(proposals) == 0 {
		return nil
	}
	jobs, _, err := workflowsWith(v.session, proposals...)
	if err != nil {
		return err
	}
	for i := range a.Jobs {
		j := &a.Jobs[i]
		if j.Action == "" && j.Refusal == nil && jobs[j.ID] != nil && slices.ContainsFunc(jobs[j.ID].After, func(id ID) bool { return renamed[id] }) {
			j.Refusal = j.proposal.unknownResult(jobs)
		}
	}
	followers := map[ID][]*workflow.Job{}
	for _, id := range slices.Sorted(maps.Keys(jobs)) {
		for _, upstream := range jobs[id].After {
			if !jobs[id].Deleted {
				followers[upstream] = append(followers[upstream], jobs[id])
			}
		}
	}
	for i := range a.Absent {
		if j := &a.Absent[i]; a.goal.Prune && j.Refusal == nil {
			j.Refusal = refusalFor(followers[j.ID])
		}
	}
	return nil
}
