package scheduler

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
	"github.com/belfry/belfry/scheduler/params"
)

// A manual run can have one-off params, which take the place of the job's own for that run only.

// refuseHiddenParts stops someone who is shown params with masks from sending one back inside a
// changed value. The handler would get the mask in place of what it stands for.
func refuseHiddenParts(ctx context.Context, group string, oneOff params.Values) error {
	var wrong problem.Fields
	for _, name := range slices.Sorted(maps.Keys(oneOff)) {
		if !authority.Of(ctx).EditJobs.Has(group) && strings.Contains(params.Text(oneOff[name]), params.Mask) {
			wrong.Add("params."+name, "has a part that is hidden from you: leave it as it was, or type all of it")
		}
	}
	return wrong.Err()
}

// applyOneOffParams lays one-off params over a job's, under the same rules as an edit.
func (s *Scheduler) applyOneOffParams(j *catalog.Job, row *store.Job, request manualRun, guards guards) error {
	handler, known := request.handlers.find(j.Handler)
	if !known {
		return problem.New(problem.Conflict, "no live node has a handler %.128q", j.Handler)
	}
	stored, err := s.storedValues(row, request.oneOff)
	if err != nil {
		return err
	}
	if code := s.declared[j.Need]; code != nil {
		stored = code.Params
	} else if row.System() && slices.ContainsFunc(handler.Params.Fields, func(f params.Field) bool { return f.Type == params.TypeSecret }) {
		return problem.New(problem.Conflict, "this job's secrets are in its code: give one-off params on a node that declares it")
	}
	before := handler.Params.Public(stored)
	given := maps.Clone(before)
	maps.Copy(given, request.oneOff)
	values, err := handler.Params.Resolve(given, stored)
	var wrong problem.Fields
	wrong.Nest("params", err)
	if err != nil {
		return wrong.Err()
	}
	public, secrets := s.split(handler.Params, values)
	proposal := Proposal{Group: row.Group, Params: public, Before: before, job: handler.templated(row.Group, values)}
	if err := checkOneOffLimit(row, proposal.job, guards); err != nil {
		return err
	}
	if err := guards.judge(handler.Key, proposal); err != nil {
		return err
	}
	encoded, err := json.Marshal(public)
	if err != nil {
		return err
	}
	if j.FromCode || !s.isSealedIn(row, secrets) {
		j.Secrets, err = s.seal(secrets)
	}
	j.Params, j.FromCode = string(encoded), false
	if templated.HasSyntax(handler.Key, values) {
		j.Params, j.Policy = asTemplates(j.Params, j.Policy)
	}
	return err
}
