package scheduler

import (
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// To align some groups is to make their jobs match a set of files, as `belfry apply` does. PlanAlignment
// plans an import of the files, and adds renames, switches and deletions. Align then carries the plan out.

// Goal is what files say of some groups.
type Goal struct {
	Groups authority.Groups
	Jobs   []Filed // Each is in one of the groups, and no two have one Key.
	// Faulty are the keys of the files' other entries. Their jobs are not absent.
	Faulty    []string
	Calendars []calendar.Definition // Valid, as are the pools.
	Pools     []PoolDefinition
	Prune     bool
	// DryRun says that the plan is only to be read. A caller who may change nothing then gets that of one who may.
	DryRun bool
}

// Filed is a job as its file has it.
type Filed struct {
	Wanted
	File      string
	Switch    *bool  // Nil leaves the switch to people.
	FormerKey string // The Key of the job that it renames, if any.
}

// Alignment is what it takes to reach a goal.
type Alignment struct {
	Jobs             []AlignedJob // One for each of the goal's.
	Absent           []AbsentJob
	Calendars, Pools []AlignedSetting // One for each of the goal's.
	// ForReader is set if the plan takes for granted an authority that the caller lacks. Align refuses it.
	ForReader bool

	goal Goal
}

// AlignedJob is the plan for one job of the files.
type AlignedJob struct {
	PlanStep
	// Turn is Enabled or Disabled if the switch of a stored job changes.
	Turn Action
	// KeptDisabled is set if the job stays disabled, though its file has it enabled.
	KeptDisabled *KeptDisabled
	LastChange   int // The number of the stored job's last change.

	noteSource bool // Its source is to be stored.
}

// PlanAlignment stores nothing. A step that the caller has no authority for is refused.
func (s *Scheduler) PlanAlignment(ctx context.Context, goal Goal) (*Alignment, error) {
	v, err := s.newPlanner(ctx)
	if err != nil {
		return nil, err
	}
	for _, group := range goal.Groups.Names() {
		if err := requireTarget(v.session, group); err != nil {
			return nil, err
		}
	}
	a := &Alignment{goal: goal, ForReader: goal.DryRun && changesNothing(v.may)}
	if a.ForReader {
		v.may.AddJobs, v.may.EditJobs, v.may.EnableJobs, v.may.RemoveJobs = goal.Groups, goal.Groups, goal.Groups, goal.Groups
		v.may.Reach, v.may.ManageCalendars, v.may.ManagePools = authority.AllGroups(), true, true
	}
	if a.Calendars, err = v.alignCalendars(ctx, goal.Calendars); err != nil {
		return nil, err
	}
	if a.Pools, err = v.alignPools(goal.Pools); err != nil {
		return nil, err
	}
	refusedRenames := v.rename(goal)
	if a.Absent, err = v.absentFrom(goal); err != nil {
		return nil, err
	}
	wanted := make([]Wanted, len(goal.Jobs))
	for i := range goal.Jobs {
		filed := &goal.Jobs[i]
		filed.Enable = filed.Switch != nil && *filed.Switch
		wanted[i] = filed.Wanted
	}
	steps, err := v.planJobs(wanted, func(int) {})
	if err != nil {
		return nil, err
	}
	a.Jobs = make([]AlignedJob, len(steps))
	for i, step := range steps {
		a.Jobs[i].PlanStep = step
		if refusedRenames[i] != nil {
			a.Jobs[i].Refusal = refusedRenames[i]
		}
	}
	for start := 0; start < len(steps); start += store.BatchSize {
		end := min(start+store.BatchSize, len(steps))
		if err := v.finishSteps(goal.Jobs[start:end], a.Jobs[start:end]); err != nil {
			return nil, err
		}
	}
	return a, v.refuseBrokenFollowers(a)
}

func changesNothing(may authority.Authority) bool {
	return !slices.ContainsFunc([]authority.Groups{may.AddJobs, may.EditJobs, may.EnableJobs, may.RemoveJobs}, authority.Groups.Any) &&
		!may.ManageCalendars && !may.ManagePools
}

// rename has stored jobs answer to the new names that the files give them. Once a job has its new name, its
// former one means nothing. It returns the renames that it refuses, by their places among the goal's jobs.
func (v *planner) rename(goal Goal) map[int]*problem.Error {
	claims := map[string]int{}
	var renaming []int
	for i := range goal.Jobs {
		filed := &goal.Jobs[i]
		claims[filed.Key()]++
		if v.ids[filed.Key()] == 0 && v.ids[filed.FormerKey] != 0 {
			claims[filed.FormerKey]++
			renaming = append(renaming, i)
		}
	}
	refused := map[int]*problem.Error{}
	for _, i := range renaming {
		filed := &goal.Jobs[i]
		if claims[filed.FormerKey] > 1 {
			refused[i] = problem.InField(problem.Invalid, "renamed_from", "names a job that another entry also stands for")
			continue
		}
		v.ids[filed.Key()] = v.ids[filed.FormerKey]
		delete(v.ids, filed.FormerKey)
	}
	return refused
}

// finishSteps adds to a batch of an import's steps what an import leaves alone: switches and sources.
func (v *planner) finishSteps(filed []Filed, jobs []AlignedJob) error {
	ids := store.IDsOf(jobs, func(j AlignedJob) ID { return j.ID })
	rows, err := v.stored(ids)
	if err != nil {
		return err
	}
	sources, err := v.session.JobSources(ids...)
	if err != nil {
		return err
	}
	sourceOf := byJob(sources, func(source store.JobSource) ID { return source.JobID })
	for i := range jobs {
		j, row := &jobs[i], rows[jobs[i].ID]
		switch {
		case j.ID != 0 && (row == nil || row.Version != j.Version):
			return changedMeanwhile(filed[i].Name)
		case row != nil && row.System():
			j.Refusal = problem.New(problem.Conflict, "this is a system job, which only its code can change")
		case j.Refusal == nil:
			if j.Refusal, err = problem.Split(v.finishStep(&filed[i], j, row, sourceOf[j.ID])); err != nil {
				return err
			}
		}
	}
	return nil
}

// finishStep takes a nil row for a new job.
func (v *planner) finishStep(filed *Filed, j *AlignedJob, row *store.Job, sources []store.JobSource) error {
	if row == nil {
		j.noteSource = true
		if filed.Enable && !j.Enabled {
			j.KeptDisabled = &KeptDisabled{ForSecrets: true}
		}
		return nil
	}
	if j.Action == Edited && !v.may.EditJobs.Has(row.Group) { // A rename can take it from another group.
		return mayNotEdit()
	}
	if j.Action == "" {
		j.proposal = v.proposalOf(row)
	}
	j.LastChange = row.LastChange
	isNoted := slices.ContainsFunc(sources, func(source store.JobSource) bool {
		return source.File == filed.File && source.Version == row.Version && sameSwitch(source.Enabled, filed.Switch)
	})
	j.noteSource = j.Action == Edited || !isNoted && v.may.EditJobs.Has(row.Group)
	return v.planSwitch(filed.Switch, j, row)
}

func changedMeanwhile(name string) error {
	return problem.New(problem.Conflict, "nothing was changed, because someone has changed %q since the plan was made", name)
}
