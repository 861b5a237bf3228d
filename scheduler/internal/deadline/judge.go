package deadline

import (
	"context"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/cluster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

const (
	// grace is how long after a deadline it is judged, so that a success which came just in time has been stored.
	grace = int64(2 * time.Second / time.Millisecond)
	// shortestRest is the least time between looks at a job whose next due time is further off than that.
	shortestRest = int64(time.Minute / time.Millisecond)
	// restInTrouble is the time between looks at a job that is past its deadline. Its next success ends the rest.
	restInTrouble = int64(time.Hour / time.Millisecond)
	// watchesAtOnce keeps the transaction that stores their verdicts short.
	watchesAtOnce = 100
)

// Judge looks at the watches that have come due.
type Judge struct {
	Cluster *cluster.Membership
	Catalog *catalog.Catalog
}

// verdict is what one look at a job has found.
type verdict struct {
	read, next store.DeadlineWatch
	breach     *breach
}

// breach is a due time whose deadline passed without a success.
type breach struct {
	due, earliestDue int64    // A success makes up for it if it is listed from due on, and is for earliestDue or later.
	executionID      store.ID // It is 0 if the job has no row for the due time.
}

// Run is the leader's chore. It reads outside any transaction, and stores a verdict only if nobody has changed its watch meanwhile.
func (j Judge) Run(ctx context.Context) error {
	for j.Cluster.ClocksAgree() {
		session, now := j.Cluster.Store.Session(ctx), j.Cluster.Clock.Millis()
		watches, err := session.DeadlineWatchesDue(now, watchesAtOnce)
		if err != nil || len(watches) == 0 {
			return err
		}
		verdicts, err := j.lookAt(session, watches, now)
		if err != nil {
			return err
		}
		if err := j.Cluster.Transact(ctx, func(session *store.Session) error { return storeVerdicts(session, verdicts, now) }); err != nil {
			return err
		}
	}
	return nil
}

func (j Judge) lookAt(session *store.Session, watches []store.DeadlineWatch, now int64) ([]verdict, error) {
	jobIDs := store.IDsOf(watches, func(w store.DeadlineWatch) store.ID { return w.JobID })
	sources, err := dueTimesOf(session, j.Catalog, jobIDs)
	if err != nil {
		return nil, err
	}
	incidents, err := session.OpenIncidents(jobIDs...)
	if err != nil {
		return nil, err
	}
	verdicts := make([]verdict, len(watches))
	for i, watch := range watches {
		v := &verdicts[i]
		v.read, v.next = watch, watch
		source, readable := sources[watch.JobID]
		switch {
		case !readable: // A newer version stored the job, and judges it once one of its nodes leads.
			v.next.CheckAt = now + shortestRest
		case slices.ContainsFunc(incidents, func(i store.Incident) bool { return i.JobID == watch.JobID && i.Cause == store.CauseDeadline }):
			v.next.CheckAt = now + restInTrouble
		default:
			if err := v.judge(session, source, now); err != nil {
				return nil, err
			}
		}
	}
	return verdicts, nil
}

// judge moves the watch past the due times that met their deadlines, and stops at a breach or at a deadline that is still to come.
func (v *verdict) judge(session *store.Session, source dueTimes, now int64) error {
	watch := &v.next
	for {
		due, rowID, err := source.firstAfter(session, watch.JudgedThrough)
		if err != nil {
			return err
		}
		// A due time that nothing foretells yet has its deadline after now plus the deadline, so the next look is by then.
		if due == store.Never {
			watch.CheckAt = now + watch.Deadline + grace
			return nil
		}
		if judgeAt := due + watch.Deadline + grace; judgeAt > now {
			watch.CheckAt = min(judgeAt, now+max(watch.Deadline+grace, shortestRest))
			return nil
		}
		earliestDue := due
		if source.byHand() {
			earliestDue = 0 // Running a job again repeats an earlier due time.
		}
		success, err := session.LastSuccessBy(watch.JobID, due, earliestDue, due+watch.Deadline)
		if err != nil {
			return err
		}
		if success == nil {
			v.breach = &breach{due: due, earliestDue: earliestDue}
			if !source.ofRoot {
				v.breach.executionID = rowID
			}
			return nil
		}
		watch.JudgedThrough = max(due, success.ScheduledAt) // The deadlines of the due times in between come later still.
	}
}

func storeVerdicts(session *store.Session, verdicts []verdict, now int64) error {
	// The lock on an unfinished execution's queue row puts the incident before the success that closes it.
	var lockHolders []store.QueueKey
	for _, v := range verdicts {
		if v.breach != nil {
			lockHolders = append(lockHolders, store.QueueKey{JobID: v.read.JobID})
		}
	}
	if _, err := session.LockQueueRows(lockHolders); err != nil {
		return err
	}
	current, err := session.LockDeadlineWatches(store.IDsOf(verdicts, func(v verdict) store.ID { return v.read.JobID }))
	if err != nil {
		return err
	}
	var watches []store.DeadlineWatch
	var incidents []store.Incident
	for _, v := range verdicts {
		if current[v.read.JobID] != v.read {
			continue
		}
		if v.breach != nil {
			incident, err := v.report(session, now)
			if err != nil {
				return err
			}
			incidents = append(incidents, incident)
		}
		watches = append(watches, v.next)
	}
	if err := session.SaveDeadlineWatches(watches); err != nil {
		return err
	}
	return session.AddIncidents(incidents)
}

// report gives the incident of a breach, which is already closed if the job has succeeded since, and moves the watch past it.
func (v *verdict) report(session *store.Session, now int64) (store.Incident, error) {
	watch, due := &v.next, v.breach.due
	incident := store.Incident{
		JobID: watch.JobID, Cause: store.CauseDeadline, ExecutionID: v.breach.executionID, OpenedAt: due + watch.Deadline, PendingNews: store.Opened,
	}
	watch.JudgedThrough, watch.CheckAt = due, now+restInTrouble
	late, err := session.FirstSuccess(watch.JobID, due, v.breach.earliestDue)
	if late != nil {
		incident.ClosedAt, incident.ClosedBy = max(late.FinishedAt, incident.OpenedAt), late.ID
		incident.PendingNews |= store.Recovered
		watch.JudgedThrough, watch.CheckAt = incident.ClosedAt-watch.Deadline, now
	}
	return incident, err
}
