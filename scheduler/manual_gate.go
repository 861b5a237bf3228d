package scheduler

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file is what freezes and pools mean for a run by hand.

type despiteFreezeKey struct{}

// DespiteFreeze says that whoever acts under the context has confirmed that their manual runs are to go
// ahead in a freeze. Without it, a manual run of a frozen job is refused.
func DespiteFreeze(ctx context.Context) context.Context {
	return context.WithValue(ctx, despiteFreezeKey{}, true)
}

// frozenError is the cause of the refusal of a manual run that was not confirmed.
type frozenError struct{ freeze Freeze }

func (frozenError) Error() string { return "the job is frozen" }

// RefusedForFreeze gives the freeze for which a manual run was refused, if that is what the error is.
func RefusedForFreeze(err error) (Freeze, bool) {
	cause, is := errors.AsType[frozenError](err)
	return cause.freeze, is
}

// confirmInFreeze lets a manual run through the freezes of this moment, or refuses it if nobody has confirmed that.
func confirmInFreeze(ctx context.Context, session *store.Session, work *store.Work, now int64) error {
	freezes, err := session.Freezes()
	if err != nil {
		return err
	}
	holding := freezes.Holding(&work.QueueRow, work.Execution.JobGroup, now)
	if holding == nil {
		return nil
	}
	if ctx.Value(despiteFreezeKey{}) != nil {
		work.ConfirmedAt = now
		return nil
	}
	refusal := problem.New(problem.Conflict, "the group %q is frozen until %s, so a run by hand has to be confirmed",
		work.Execution.JobGroup, instant(holding.EndsAt).Format(time.RFC3339))
	refusal.Cause = frozenError{*cmp.Or(freezeFor(session.Authority(), *holding), &Freeze{})}
	return refusal
}

// DespiteFreezeNote is how the audit trail ends the detail of a run that was confirmed in a freeze.
const DespiteFreezeNote = " despite a freeze"

func runDetail(work *store.Work) string {
	detail := "execution " + work.ExecutionID.String()
	if work.ConfirmedAt != 0 {
		detail += DespiteFreezeNote
	}
	return detail
}

// mostWaitingUnassigned is how many of a job's executions may be waiting when a manual run joins them.
const mostWaitingUnassigned = 100

// enqueueUnassigned leaves a manual run to wait for its turn in its pool, or for a worker. No node carries it meanwhile.
func (s *Scheduler) enqueueUnassigned(session *store.Session, work *store.Work) error {
	waiting, err := session.CountWaiting([]ID{work.JobID})
	if err != nil {
		return err
	}
	if count := waiting[work.JobID]; count >= mostWaitingUnassigned && work.Pool == "" {
		return problem.New(problem.TooMany, "%d executions of this job are already waiting for a worker", count)
	} else if count >= mostWaitingUnassigned {
		return problem.New(problem.TooMany, "%d executions of this job are already waiting for its pool", count)
	}
	session.AfterCommit(s.node.Queue.WakeTakers)
	return s.node.Queue.Enqueue(session, work)
}
