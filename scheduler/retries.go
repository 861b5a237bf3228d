package scheduler

import (
	"cmp"
	"context"
	"math"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/definition"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// A system job's retry settings follow its code until a person changes them. From then on the
// stored ones win, and the job keeps the code's beside them, so that any node can show them and go
// back to them.

// ResetRetries gives a system job the retry settings of its code, and has it follow the code again.
func (s *Scheduler) ResetRetries(ctx context.Context, id ID) (Job, error) {
	return s.changeJob(ctx, id, func(c *change, d *draft) error {
		if !d.System() {
			return problem.New(problem.Conflict, "only a system job has retry settings in code")
		}
		present, err := c.decode(d.Definition)
		if err != nil || present.inCode == nil {
			return err
		}
		stored, err := encode(*present.inCode, nil)
		if err != nil {
			return err
		}
		return c.edit(d, checked{Definition: stored, keepsSecrets: true}, Restored)
	})
}

// checkSystem takes the retry settings that are given for a system job. An edit may change nothing
// else, while a restore passes over the rest of the earlier version.
func (s *Scheduler) checkSystem(given Definition, old *store.Job, action Action) (checked, error) {
	present, err := s.decode(old.Definition)
	if err != nil {
		return checked{}, err
	}
	code := cmp.Or(present.inCode, &present.Definition)
	var wrong problem.Fields
	wanted := code.WithRetriesOf(given)
	wanted.Validate(&wrong)
	if action != Restored {
		refuseCodesFields(&wrong, given, wanted, *code, present.Overlap)
	}
	if err := wrong.Err(); err != nil {
		return checked{}, err
	}

	inCode := present.inCode
	switch {
	case action == Restored && wanted.SameRetries(*code):
		inCode = nil
	case !wanted.SameRetries(present.Definition):
		inCode = code
	}
	stored, err := encode(wanted, inCode)
	return checked{Definition: stored, keepsSecrets: true}, err
}

// refuseCodesFields blames each field, other than the retry settings, that an edit tries to change.
func refuseCodesFields(wrong *problem.Fields, given, wanted, code Definition, presentOverlap Overlap) {
	if given.LateLimit == definition.NotGiven {
		given.LateLimit = code.LateLimit
	}
	// The overlap policy follows from the retries, so an edit may carry the one from before or after.
	if given.Overlap == presentOverlap || given.Overlap == code.Overlap {
		given.Overlap = wanted.Overlap
	}
	var faults problem.Fields
	given.Validate(&faults)
	wrong.AddRest(faults.Err())
	if len(*wrong) > 0 {
		return
	}
	for _, difference := range Diff(wanted, given) {
		wrong.Add(difference.Field, "belongs to the code that declares this system job")
	}
}

// retriesWereEdited reports whether a person has ever changed a job's retry settings. The first
// release kept no note of that, so it is read from the job's versions.
func (c *change) retriesWereEdited(id ID) (bool, error) {
	for through := math.MaxInt32; ; {
		versions, err := c.session.JobVersions(id, through, store.BatchSize)
		if err != nil || len(versions) < 2 {
			return false, err
		}
		for i, version := range versions[:len(versions)-1] {
			if action := Action(version.Action); action != Edited && action != Restored {
				continue
			}
			after, afterErr := c.decode(version.Definition)
			before, beforeErr := c.decode(versions[i+1].Definition)
			if err := cmp.Or(afterErr, beforeErr); err != nil {
				return false, err
			}
			if !after.SameRetries(before.Definition) {
				return true, nil
			}
		}
		through = versions[len(versions)-1].Number
	}
}
