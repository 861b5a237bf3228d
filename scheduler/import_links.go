package scheduler

import (
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/schedule"
)

// The jobs of one import may follow each other in any order. So the new ones get their ids before any
// is checked, and the graph is judged as all of them together would leave it.

// numberNewJobs gives ids, by their keys, to the wanted jobs that are not stored.
func (v *planner) numberNewJobs(wanted []Wanted) {
	v.newIDs = map[string]ID{}
	for i := range wanted {
		if key := wanted[i].Key(); v.ids[key] == 0 {
			v.newIDs[key] = v.Scheduler.ids.Next(v.clock.Millis())
		}
	}
}

func (v *planner) idOf(key string) ID { return max(v.ids[key], v.newIDs[key]) }

func (v *planner) findJob(group, name string) (ID, error) { return v.idOf(keyOf(group, name)), nil }

// planLinks refuses the steps that would break a workflow's rules, and then has the steps' definitions name their upstream jobs.
func (v *planner) planLinks(wanted []Wanted, steps []PlanStep) error {
	changing, everyJob := map[ID]*PlanStep{}, workflow.Jobs{}
	var specs []*schedule.Spec
	var fanOuts []*FanOut
	var upstream []ID
	for i := range steps {
		step, id := &steps[i], v.idOf(wanted[i].Key())
		everyJob[id] = &workflow.Job{ID: id, Group: wanted[i].Group, Name: wanted[i].Name}
		if step.Action != "" && step.Refusal == nil {
			changing[id] = step
		}
		for _, d := range []*Definition{step.Before, step.After} {
			if d != nil && d.Schedule.Kind == schedule.After {
				specs, upstream = append(specs, &d.Schedule), append(upstream, workflow.UpstreamIDs(d.Schedule)...)
				fanOuts = append(fanOuts, &d.FanOut)
			}
		}
	}
	// A job that is refused changes the graph that the others would have, so this goes on until none is.
	for before := -1; before != len(changing); {
		before = len(changing)
		if err := v.refuseFaultyLinks(changing, everyJob); err != nil {
			return err
		}
	}
	links, err := visibleLinks(v.session, upstream...)
	for _, link := range links {
		// A job that is being renamed goes by its new name.
		if j := everyJob[link.ID]; j == nil || keyOf(j.Group, j.Name) == keyOf(link.Group, link.Name) {
			everyJob.Add(link)
		}
	}
	for _, spec := range specs {
		*spec = withUpstreamNames(*spec, everyJob)
	}
	for _, f := range fanOuts {
		nameSource(f, everyJob)
	}
	return err
}

// refuseFaultyLinks takes the steps that it refuses out of changing.
func (v *planner) refuseFaultyLinks(changing map[ID]*PlanStep, everyJob workflow.Jobs) error {
	proposals := proposalsOf(changing)
	if len(proposals) == 0 {
		return nil
	}
	jobs, _, err := workflowsWith(v.session, slices.Concat(v.leaving, proposals)...)
	if err != nil {
		return err
	}
	refuse := func(id ID, why *problem.Error) {
		changing[id].Refusal = why
		delete(changing, id)
	}
	faults := jobs.Check().Faults
	for _, p := range proposals {
		refusedUpstream := slices.IndexFunc(jobs[p.ID].After, func(id ID) bool { return jobs[id] == nil && everyJob[id] != nil })
		switch unknownResult := p.unknownResult(jobs); {
		case refusedUpstream >= 0:
			label := everyJob[jobs[p.ID].After[refusedUpstream]].Label()
			refuse(p.ID, problem.InField(problem.Invalid, upstreamField, "runs after %s, which cannot be imported", label))
		case faults[p.ID] != nil:
			refuse(p.ID, blameUpstream(faults[p.ID]))
		case unknownResult != nil:
			refuse(p.ID, unknownResult)
		}
		delete(faults, p.ID)
	}
	// The fault of a job that stays as it is lies with those before it that change.
	for _, faulty := range slices.Sorted(maps.Keys(faults)) {
		for _, p := range proposals {
			if changing[p.ID] != nil && jobs.Descends(faulty, p.ID) {
				refuse(p.ID, blameUpstream(faults[faulty]))
			}
		}
	}
	return nil
}

// proposalsOf gives those of the steps that concern workflows.
func proposalsOf(changing map[ID]*PlanStep) []proposal {
	followed := map[ID]bool{}
	for _, step := range changing {
		for _, id := range workflow.UpstreamIDs(step.After.Schedule) {
			followed[id] = true
		}
	}
	var proposals []proposal
	for _, id := range slices.Sorted(maps.Keys(changing)) {
		step := changing[id]
		if p := step.proposal; p.concernsWorkflows() || followed[id] {
			p.ID = id
			proposals = append(proposals, p)
		}
	}
	return proposals
}

// proposalFor is the proposal of a planned definition, for a job that may be stored already.
func (v *planner) proposalFor(planned store.Definition, old *store.Job) proposal {
	row := store.Job{Definition: planned}
	if old != nil {
		row.RootID = old.RootID
	}
	return v.proposalOf(&row)
}
