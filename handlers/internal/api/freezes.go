package api

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Freeze holds some groups' jobs for a period. Calls that take one ignore its read-only fields.
type Freeze struct {
	ID        string   `json:"id" readOnly:"true"`
	Groups    []string `json:"groups" required:"false" doc:"In any letter case. None is all."`
	From      Time     `json:"from" required:"false" doc:"Left out, or in the past, it is now. It stays as it is once the freeze has begun."`
	Until     Time     `json:"until" doc:"At most 366 days after from. In a PUT, a time that has passed ends the freeze now."`
	Reason    string   `json:"reason" required:"false" doc:"Shown on every page while the freeze lasts."`
	State     string   `json:"state" readOnly:"true" enum:"planned,active,ended"`
	Version   int      `json:"version" required:"false" minimum:"0" doc:"PUT is refused if the freeze has been edited since this version."`
	CreatedBy string   `json:"created_by" readOnly:"true"`
	CreatedAt Time     `json:"created_at" readOnly:"true"`
	UpdatedAt Time     `json:"updated_at" readOnly:"true"`
}

func (s *server) presentFreeze(f scheduler.Freeze) Freeze {
	return Freeze{
		ID: f.ID.String(), Groups: f.Groups, From: Time{f.From}, Until: Time{f.Until}, Reason: f.Reason, State: string(f.StateAt(s.Scheduler.Now())),
		Version: f.Version, CreatedBy: f.CreatedBy, CreatedAt: Time{f.CreatedAt}, UpdatedAt: Time{f.UpdatedAt},
	}
}

func (f Freeze) parse() scheduler.FreezeDefinition {
	return scheduler.FreezeDefinition{Groups: f.Groups, From: f.From.Time, Until: f.Until.Time, Reason: f.Reason}
}

func (s *server) freezeOperations() {
	const needs = rbac.JobChangeStatus
	serve(s, operation{"listFreezes", "GET /freezes", "List freezes: active, then planned, then ended", rbac.JobList, http.StatusOK}, s.listFreezes)
	serve(s, operation{"createFreeze", "POST /freezes", "Freeze some groups, or all", needs, http.StatusCreated}, s.createFreeze)
	serve(s, operation{"getFreeze", "GET /freezes/{id}", "Get a freeze", rbac.JobList, http.StatusOK}, s.withFreeze(s.Scheduler.Freeze))
	serve(s, operation{"updateFreeze", "PUT /freezes/{id}", "Change or extend a freeze that has not ended", needs, http.StatusOK}, withID(s.updateFreeze))
	serve(s, operation{"endFreeze", "POST /freezes/{id}/end", "End a freeze now", needs, http.StatusOK}, s.withFreeze(s.Scheduler.EndFreeze))
	serveDelete(s, operation{"deleteFreeze", "DELETE /freezes/{id}", "Delete a freeze, which ends it", needs, http.StatusNoContent}, s.Scheduler.DeleteFreeze)
}

// withFreeze adapts a service method that takes an id and gives the freeze.
func (s *server) withFreeze(call func(context.Context, scheduler.ID) (scheduler.Freeze, error)) func(context.Context, ByID) (Freeze, error) {
	return withID(func(ctx context.Context, id scheduler.ID, _ ByID) (Freeze, error) {
		found, err := call(ctx, id)
		return s.presentFreeze(found), err
	})
}

func (s *server) listFreezes(ctx context.Context, in Paging) (List[Freeze], error) {
	all, err := s.Scheduler.Freezes(ctx)
	if err != nil {
		return List[Freeze]{}, err
	}
	freezes, err := pageOf(all, in)
	return listOf(freezes, s.presentFreeze), err
}

func (s *server) createFreeze(ctx context.Context, in struct{ Body Freeze }) (Freeze, error) {
	created, err := s.Scheduler.CreateFreeze(ctx, in.Body.parse())
	return s.presentFreeze(created), err
}

type freezeEdit struct {
	ByID
	Body Freeze
}

func (s *server) updateFreeze(ctx context.Context, id scheduler.ID, in freezeEdit) (Freeze, error) {
	updated, err := s.Scheduler.UpdateFreeze(ctx, id, in.Body.Version, in.Body.parse())
	return s.presentFreeze(updated), err
}

// InFreeze is the part of the input that every manual run takes.
type InFreeze struct {
	IgnoreFreeze bool `query:"ignore_freeze" doc:"Run it even if its group is frozen. Without this, such a run is refused with 409."`
}

func (in InFreeze) ignoresFreeze() bool { return in.IgnoreFreeze }

type manualRequest interface {
	identified
	ignoresFreeze() bool
}

// mindingFreezes hands a manual run the caller's word on any freeze, and tells a caller who gave none how to.
func mindingFreezes[In manualRequest](run func(context.Context, scheduler.ID, In) (scheduler.Execution, error)) func(context.Context, scheduler.ID, In) (scheduler.Execution, error) {
	return func(ctx context.Context, id scheduler.ID, in In) (scheduler.Execution, error) {
		if in.ignoresFreeze() {
			ctx = scheduler.DespiteFreeze(ctx)
		}
		execution, err := run(ctx, id, in)
		if freeze, frozen := scheduler.RefusedForFreeze(err); frozen {
			err = problem.New(problem.Conflict, "the job is held by freeze %s until %s: to run it all the same, add ?ignore_freeze=true",
				freeze.ID.String(), freeze.Until.Format(time.RFC3339))
		}
		return execution, err
	}
}
