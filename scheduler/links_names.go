package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// People name the jobs that a job runs after, and its stored schedule has their ids. This file turns the one into the other.

// jobFinder gives the id of the job that has a group and a name, or 0.
type jobFinder func(group, name string) (ID, error)

func storedJobs(session *store.Session) jobFinder {
	return func(group, name string) (ID, error) {
		row, err := named(session, group, name)
		if row == nil || !session.Authority().Visible().Has(row.Group) {
			return 0, err
		}
		return row.ID, nil
	}
}

func keyOf(group, name string) string { return definition.Key(typed.Fold(group), typed.Fold(name)) }

// findJob also finds the jobs that this change is creating.
func (c *change) findJob(group, name string) (ID, error) {
	if id := c.newIDs[keyOf(group, name)]; id != 0 {
		return id, nil
	}
	return storedJobs(c.session)(group, name)
}

// withUpstreamIDs replaces the names of a schedule's upstream jobs with their ids. A name with no group is in the given one.
func withUpstreamIDs(spec schedule.Spec, group string, find jobFinder) (schedule.Spec, error) {
	refs := spec.Jobs.Refs()
	for i, ref := range refs {
		if ref.ID != 0 {
			continue
		}
		ref.Group = strings.TrimSpace(cmp.Or(ref.Group, group, DefaultGroup))
		id, err := find(ref.Group, strings.TrimSpace(ref.Name))
		if err != nil {
			return spec, err
		}
		if id == 0 {
			return spec, problem.InField(problem.Invalid, upstreamField, "there is no job %.128q in the group %.128q", ref.Name, ref.Group)
		}
		refs[i] = schedule.JobRef{ID: int64(id)}
	}
	spec.Jobs = schedule.ListJobs(refs...)
	return spec, nil
}

// resolveUpstream is withUpstreamIDs for a definition that is about to be stored.
func resolveUpstream(stored *store.Definition, find jobFinder) error {
	if !follows(stored.Schedule) {
		return nil
	}
	spec, err := withUpstreamIDs(specOf(stored.Schedule), stored.Group, find)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(spec)
	stored.Schedule = string(encoded)
	return cmp.Or(err, resolveSource(stored, find))
}

// withUpstreamNames is the reverse of withUpstreamIDs. An id that no job has stays as it is.
func withUpstreamNames(spec schedule.Spec, jobs workflow.Jobs) schedule.Spec {
	refs := spec.Jobs.Refs()
	for i, ref := range refs {
		if upstream := jobs[ID(ref.ID)]; upstream != nil {
			refs[i] = schedule.JobRef{Group: upstream.Group, Name: upstream.Name}
		}
	}
	spec.Jobs = schedule.ListJobs(refs...)
	return spec
}

// NameUpstream has schedules give their upstream jobs by group and name, for people and for files.
func (s *Scheduler) NameUpstream(ctx context.Context, specs ...*schedule.Spec) error {
	var ids []ID
	for _, spec := range specs {
		ids = append(ids, workflow.UpstreamIDs(*spec)...)
	}
	links, err := visibleLinks(s.store.Session(ctx), ids...)
	jobs := workflow.Jobs{}
	for _, link := range links {
		jobs.Add(link)
	}
	for _, spec := range specs {
		*spec = withUpstreamNames(*spec, jobs)
	}
	return err
}
