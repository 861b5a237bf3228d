package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
)

// SyncRequest asks that some groups become what files say, which is what belfry apply does.
type SyncRequest struct {
	Files       []File   `json:"files" doc:"At most 32 MiB and 100,000 jobs in all."`
	Groups      []string `json:"groups" doc:"The groups that the files speak for. A job of any other is blocked."`
	Prune       bool     `json:"prune,omitempty" doc:"Delete the jobs of these groups that the files lack."`
	DryRun      bool     `json:"dry_run,omitempty" doc:"Answer with the plan, and change nothing."`
	Fingerprint string   `json:"fingerprint,omitempty" doc:"That of a dry run. A plan that would make other changes is then refused with 409."`
}

// File is a YAML file of jobs.
type File struct {
	Name    string `json:"name" doc:"Its path, which the pages of its jobs show." example:"jobs/billing.yaml"`
	Content string `json:"content"`
}

// SyncOutcome is the format of the audit trail's detail of a sync.
const SyncOutcome = "%d created, %d updated, %d deleted"

// Sync plans a request and, unless it is a dry run, makes every change or none.
func Sync(ctx context.Context, s *scheduler.Scheduler, request SyncRequest) (SyncReport, error) {
	p, err := planSync(ctx, s, request)
	if err != nil {
		return SyncReport{}, err
	}
	report := p.report()
	counts := report.Counts
	switch {
	case request.DryRun:
		return report, nil
	case counts.Blocked > 0:
		return report, p.refusal(report)
	// A request that is sent again after a lost answer finds nothing left to do, and that is no conflict.
	case request.Fingerprint != "" && request.Fingerprint != report.Fingerprint && report.HasChanges():
		return report, problem.New(problem.Conflict, "nothing was changed: the files or the jobs have changed since the plan was made, so look at the plan again")
	}
	err = s.Align(ctx, p.alignment, audit.Entry{
		Action: "job.apply", SubjectKind: "apply", Subject: fmt.Sprintf("%.200s", strings.Join(report.Groups, ", ")),
		Detail: fmt.Sprintf(SyncOutcome, counts.Create, counts.Update, counts.Delete),
	})
	report.Applied = err == nil
	return report, err
}

// syncPlan is the files' entries, set against what is stored.
type syncPlan struct {
	folder
	goal      scheduler.Goal
	alignment *scheduler.Alignment
	handlers  map[string]scheduler.Handler
	notes     []string
}

func planSync(ctx context.Context, s *scheduler.Scheduler, request SyncRequest) (*syncPlan, error) {
	groups, err := checkGroups(request.Groups)
	if err != nil {
		return nil, err
	}
	files, err := readFolder(request.Files)
	if err != nil {
		return nil, err
	}
	if request.Prune && len(files.entries) == 0 {
		return nil, problem.New(problem.Invalid, "the files hold no jobs, so nothing is pruned by them")
	}
	handlers, err := handlersOf(ctx, s)
	if err != nil {
		return nil, err
	}
	p := &syncPlan{folder: files, handlers: handlers, goal: scheduler.Goal{Groups: groups, Prune: request.Prune, DryRun: request.DryRun}}
	p.wantJobs()
	p.wantWhatJobsUse()
	p.alignment, err = s.PlanAlignment(ctx, p.goal)
	return p, err
}

func checkGroups(names []string) (authority.Groups, error) {
	var wrong problem.Fields
	if len(names) == 0 {
		wrong.Add("group", "is required")
	}
	for _, name := range names {
		typed.Name(&wrong, "group", name)
	}
	return authority.GroupsNamed(names...), wrong.Err()
}

// wantJobs blocks the entries that the files alone show to be faulty, and puts the others into the goal.
func (p *syncPlan) wantJobs() {
	binder, firstWith := binder{handlers: p.handlers}, map[string]*filedEntry{}
	for _, e := range p.entries {
		binder.bind(&e.entry)
		e.Group = cmp.Or(strings.TrimSpace(e.Group), scheduler.DefaultGroup)
		if !p.goal.Groups.Has(e.Group) {
			e.fault("its group %.128q is not among those being applied", e.Group)
		}
		if first := firstWith[e.Key()]; first == nil {
			firstWith[e.Key()] = e
		} else if e.Name != "" {
			e.fault("the job at %s has the same group and name", place(first.file, first.line))
		}
		filed := scheduler.Filed{Wanted: scheduler.Wanted{Definition: e.Definition, LeftOut: e.secrets}, File: e.file, Switch: e.running}
		if e.former != nil {
			e.former.Group = cmp.Or(strings.TrimSpace(e.former.Group), e.Group)
			filed.FormerKey = e.former.Key()
			if e.former.Group != e.Group && !p.goal.Groups.Has(e.former.Group) {
				e.fault("its former group %.128q is not among those being applied", e.former.Group)
			}
		}
		e.isFaulty = len(e.faults) > 0
		if e.isFaulty {
			p.goal.Faulty = append(p.goal.Faulty, e.Key(), filed.FormerKey)
		} else {
			p.goal.Jobs = append(p.goal.Jobs, filed)
		}
	}
}

// wantWhatJobsUse leaves other calendars and pools alone, so that teams can share a file of them.
func (p *syncPlan) wantWhatJobsUse() {
	calendars, pools := map[string]bool{}, map[string]bool{}
	for _, e := range p.entries {
		calendars[nameKey(e.Schedule.Calendar)], pools[nameKey(e.Pool)] = true, true
	}
	for _, key := range slices.Sorted(maps.Keys(p.calendars)) {
		if d := p.calendars[key].definition; calendars[key] {
			p.goal.Calendars = append(p.goal.Calendars, d)
		} else {
			p.notes = append(p.notes, fmt.Sprintf("No job in the files uses the calendar %q, so it is left alone.", d.Name))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p.pools)) {
		if d := p.pools[key].definition; pools[key] {
			p.goal.Pools = append(p.goal.Pools, d)
		} else {
			p.notes = append(p.notes, fmt.Sprintf("No job in the files uses the pool %q, so it is left alone.", d.Name))
		}
	}
}

// refusal names the first few blocked entries.
func (p *syncPlan) refusal(report SyncReport) error {
	blocked := report.Counts.Blocked
	refusal := &problem.Error{Kind: problem.Invalid, Message: phrase.Count(blocked,
		"nothing was changed: %d entry is blocked", "nothing was changed: %d entries are blocked", blocked)}
	for _, item := range report.Items {
		if item.forbidden {
			refusal.Kind = problem.Forbidden
		}
		if item.Action == Blocked && len(refusal.Fields) < maxBlockedNamed {
			refusal.Fields.Add(item.label(), "%s", item.Faults[0])
		}
	}
	return refusal
}

// inFile has a refusal say which file it is about.
func inFile(name string, err error) error {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return problem.New(refusal.Kind, "%s: %s", name, refusal.Error())
	}
	return err
}
