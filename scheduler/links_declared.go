package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// checkDeclaredWorkflows holds the code's system jobs to the rules of workflows, before any is stored.
func checkDeclaredWorkflows(systemJobs []*registry.SystemJob) error {
	ids := make(map[string]ID, len(systemJobs))
	for i, system := range systemJobs {
		ids[keyOf(system.Group, system.Name)] = ID(i + 1)
	}
	jobs, mistakes := workflow.Jobs{}, []error{}
	blame := func(id ID, err error) {
		mistakes = append(mistakes, fmt.Errorf("system job %q: %w", systemJobs[id-1].Name, err))
	}
	for i, system := range systemJobs {
		j := &workflow.Job{ID: ID(i + 1), Group: system.Group, Name: system.Name}
		for _, ref := range system.Definition.Schedule.Jobs.Refs() {
			if id := ids[keyOf(declaredGroup(ref), strings.TrimSpace(ref.Name))]; id != 0 {
				j.After = append(j.After, id)
			} else {
				blame(j.ID, fmt.Errorf("it runs after the job %q, which is not among the definitions", ref.Name))
			}
		}
		if from := system.Definition.FanOut.From; from != "" {
			find := func(group, name string) (ID, error) { return ids[keyOf(group, name)], nil }
			if _, err := withSourceID(from, system.Group, j.After, find); err != nil {
				blame(j.ID, err)
			}
		}
		jobs[j.ID] = j
	}
	faults := jobs.Check().Faults
	for i, system := range systemJobs {
		p := proposal{Link: store.Link{ID: ID(i + 1)}, results: templated.ResultUses(system.Handler.Key, system.Params)}
		if fault := faults[p.ID]; fault != nil {
			blame(p.ID, fault)
		}
		if fault := p.unknownResult(jobs); fault != nil {
			blame(p.ID, fault)
		}
	}
	return errors.Join(mistakes...)
}

func declaredGroup(ref schedule.JobRef) string {
	if group := strings.TrimSpace(ref.Group); group != "" {
		return group
	}
	return DefaultGroup
}

// upstreamNeeds names the system jobs that one runs after.
func upstreamNeeds(code *catalog.Declared) (needs []string) {
	for _, ref := range code.Definition.Schedule.Jobs.Refs() {
		needs = append(needs, store.SystemNeed(declaredGroup(ref), strings.TrimSpace(ref.Name)))
	}
	return needs
}

// detachBrokenFollowers keeps a job from the portal, or one of older code, from standing in a deploy's
// way. If the declared jobs leave it joining two workflows, it is disabled, and its page says why.
func (c *change) detachBrokenFollowers() error {
	for len(c.relinked) > 0 {
		jobs, _, err := workflowsWith(c.session, c.relinked...)
		if err != nil {
			return err
		}
		faults := jobs.Check().Faults
		broken := slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(id ID) bool {
			return slices.ContainsFunc(c.relinked, func(p proposal) bool { return p.ID == id })
		})
		if len(broken) == 0 {
			return nil
		}
		drafts, err := c.open(broken...)
		if err != nil {
			return err
		}
		for _, d := range drafts {
			d.Schedule = `{"kind":"manual","zone":"UTC"}`
			d.Enabled, d.DisabledBy, d.DisabledUntil = false, c.actor, 0
			d.DisabledReason = "A deploy changed the jobs that it ran after: " + faults[d.ID].Error()
			c.save(d, Edited, "schedule.kind, schedule.jobs")
		}
	}
	return nil
}
