package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/calendar"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/workflow"
	"github.com/belfry/belfry/scheduler/params"
)

// Wanted is a job as it should be. It stands for the stored job of its group and name, if any.
type Wanted struct {
	Definition
	Enable  bool     // It enables a new job that lacks no secret. A stored job keeps its switch.
	LeftOut []string // The secrets that an export names, and does not hold.
	// Typed, if set, gives what a person has entered for a secret that the step needs, or "".
	Typed func(params.Slot) string
	// NewCalendar, if set, is the valid calendar that its schedule names, which is to be created with it.
	NewCalendar *calendar.Definition
	NewPool     *PoolDefinition // The same for its pool.
}

// PlanStep is what it takes to make one job as it is wanted.
type PlanStep struct {
	Action  Action // Created, Edited, or empty for nothing.
	Refusal *problem.Error
	// Uncompared is set if it is refused because the stored job has values that the caller may not see.
	Uncompared bool
	// Before is the stored definition that an edit replaces, and After the one to store. Neither holds a secret.
	Before, After *Definition
	Secrets       []string // The names of those that the job will have.
	NewSecrets    bool     // An edit changes them.
	// Needs are the secrets that the wanted job calls for and the stored one cannot give. Lacks are
	// those of them that nobody has typed.
	Needs, Lacks []params.Slot

	ID       ID // This field and those below describe the stored job.
	Version  int
	Enabled  bool // For a new job, it says whether the job will be enabled.
	AnchorAt time.Time

	proposal proposal
}

// planner holds what is read once, and then used to plan each of many jobs.
type planner struct {
	*Scheduler
	session  *store.Session
	guards   guards
	handlers handlerSet
	may      authority.Authority // In a plan for a reader it is more than the caller's, so it never decides what they see.
	reader   *reader
	ids      map[string]ID
	newIDs   map[string]ID // Stand-ins, for the wanted jobs that are not stored.
	leaving  []proposal    // The jobs of workflows that are deleted in the same change.
}

func (s *Scheduler) newPlanner(ctx context.Context) (*planner, error) {
	handlers, err := s.Handlers(ctx)
	if err != nil {
		return nil, err
	}
	session := s.store.Session(ctx)
	v := &planner{Scheduler: s, session: session, guards: s.guardsIn(ctx, session), handlers: handlers, may: authority.Of(ctx), reader: s.readerFor(ctx)}
	return v, v.readNames()
}

func (v *planner) readNames() error {
	rows, err := visibleNames(v.session)
	v.ids = make(map[string]ID, len(rows))
	for _, row := range rows {
		v.ids[definition.Key(row.FoldedGroup, row.FoldedName)] = row.ID
	}
	return err
}

// PlanJobs checks each job as CreateJob or UpdateJob would, and stores nothing. No two may have one Key.
// A step that the caller has no authority for is refused.
func (s *Scheduler) PlanJobs(ctx context.Context, wanted []Wanted, progress func(done int)) ([]PlanStep, error) {
	v, err := s.newPlanner(ctx)
	if err != nil {
		return nil, err
	}
	return v.planJobs(wanted, progress)
}

func (v *planner) planJobs(wanted []Wanted, progress func(done int)) ([]PlanStep, error) {
	v.numberNewJobs(wanted)
	steps := make([]PlanStep, 0, len(wanted))
	for batch := range slices.Chunk(wanted, store.BatchSize) {
		ids := store.IDsOf(batch, func(w Wanted) ID { return v.ids[w.Key()] })
		rows, err := v.stored(ids)
		if err != nil {
			return nil, err
		}
		for i, w := range batch {
			step, err := v.plan(w, rows[ids[i]])
			if step.Refusal, err = problem.Split(err); err != nil {
				return nil, err
			}
			steps = append(steps, step)
		}
		progress(len(steps))
	}
	return steps, v.planLinks(wanted, steps)
}

// stored reads those of the jobs that are not deleted.
func (v *planner) stored(ids []ID) (map[ID]*store.Job, error) {
	rows, err := v.session.Jobs(ids...)
	found := make(map[ID]*store.Job, len(rows))
	for i, row := range rows {
		if row.DeletedIn == 0 {
			found[row.ID] = &rows[i]
		}
	}
	return found, err
}

func (v *planner) plan(w Wanted, old *store.Job) (step PlanStep, err error) {
	group := cmp.Or(strings.TrimSpace(w.Group), DefaultGroup)
	if err := requireTarget(v.session, group); err != nil {
		return step, err
	}
	mayEdit := v.may.EditJobs.Has(group)
	var before Definition
	var present store.Definition // The stored job, encoded as this version would.
	if old != nil {
		step = PlanStep{ID: old.ID, Version: old.Version, Enabled: old.Enabled, AnchorAt: instant(old.AnchorAt), Secrets: v.reader.secretNames(old)}
		if before, err = v.definition(old.Definition); err != nil {
			return step, err
		}
		if present, err = encode(before, nil); err != nil {
			return step, err
		}
		handler, _ := v.handlers.find(before.Handler)
		// Even "unchanged" would confirm a guess at a value that the author may not see.
		maySee := v.session.Authority().EditJobs.Has(group)
		if !maySee && (len(step.Secrets) > 0 || !sameValues(before.Params, handler.Params.Masked(before.Params))) {
			step.Uncompared = true
			return step, mayNotEdit()
		}
	}
	if err := refuseHiddenUpstream(v.session, w.Schedule, old); err != nil {
		return step, err
	}
	if w.Schedule, err = withUpstreamIDs(w.Schedule, w.Group, v.findJob); err != nil {
		return step, err
	}
	if w.FanOut.From != "" {
		if w.FanOut.From, err = withSourceID(w.FanOut.From, cmp.Or(w.Group, DefaultGroup), workflow.UpstreamIDs(w.Schedule), v.findJob); err != nil {
			return step, err
		}
	}
	wanted, err := v.fitSecrets(w, old, v.handlers)
	step.Needs, step.Lacks = wanted.needs, wanted.lacks
	// A job that is left as it is need not pass today's checks.
	if old != nil && !old.System() && len(wanted.needs) == len(wanted.lacks) && asWritten(w.Definition) == present {
		step.After = &before
		return step, nil
	}
	if err != nil {
		return step, err
	}
	if err := v.planPool(w); err != nil {
		return step, err
	}
	if err := v.planCalendar(w); err != nil {
		return step, err
	}
	valid, err := v.check(wanted.Definition, old, v.handlers, v.guards, v.Now())
	if err != nil {
		if old != nil && len(step.Lacks) > 0 && mayEdit {
			step.Before = &before // Whoever types a secret should see where it will go.
		}
		return step, err
	}
	after, err := v.definition(valid.Definition)
	step.After = &after
	if err != nil {
		return step, err
	}
	if valid.schema != nil {
		step.Secrets = v.reader.secretNames(&store.Job{Definition: valid.Definition, SecretNames: joinNames(valid.secrets)})
	}
	step.NewSecrets = old != nil && v.changesSecrets(old, valid)
	planned, err := encode(after, nil)
	if err != nil {
		return step, err
	}
	step.proposal = v.proposalFor(planned, old)
	switch {
	case old == nil:
		step.Action, step.Enabled = Created, w.Enable && len(step.Lacks) == 0
		return step, v.mayCreate(step.Enabled, after)
	case planned == present && !step.NewSecrets:
		return step, nil
	case !mayEdit:
		return step, mayNotEdit()
	}
	step.Action, step.Before = Edited, &before
	return step, nil
}

func mayNotEdit() error {
	return problem.New(problem.Forbidden, "a job of this name exists, and your role may not edit jobs")
}

func (v *planner) mayCreate(enable bool, d Definition) error {
	switch {
	case !v.may.AddJobs.Has(d.Group):
		return problem.New(problem.Forbidden, "your role may not add jobs")
	case !enable:
		return nil
	}
	return v.mayEnable(d)
}

func (v *planner) mayEnable(d Definition) error {
	if !v.may.EnableJobs.Has(d.Group) {
		return problem.New(problem.Forbidden, "your role may not enable jobs")
	}
	return v.guards.judge(d.Handler, Proposal{Group: d.Group, Params: d.Params, Before: d.Params, Enabling: true})
}

// asWritten is a definition with its defaults, and its params unchecked. It is zero for a faulty one.
func asWritten(d Definition) store.Definition {
	var wrong problem.Fields
	d.Validate(&wrong)
	stored, err := encode(d, nil)
	if err != nil || len(wrong) > 0 {
		return store.Definition{}
	}
	return stored
}
