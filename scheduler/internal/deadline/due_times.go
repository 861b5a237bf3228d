package deadline

import (
	"cmp"
	"slices"

	"github.com/belfry/belfry/scheduler/internal/catalog"
	"github.com/belfry/belfry/scheduler/internal/ledger"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/schedule"
)

// dueTimes reads a job's due times from its history and its mark. The schedule would not do, since it
// and its calendar may have been edited since they came.
type dueTimes struct {
	job    *catalog.Job
	mark   store.Mark
	ofRoot bool // They are those of the root of the job that is being judged.
}

// dueTimesOf gives each job's due times, which for a step are those of its workflow's root. It reads the
// marks before any history is read, so a due time that is settled in between is seen twice, and never missed.
func dueTimesOf(session *store.Session, jobs *catalog.Catalog, jobIDs []store.ID) (map[store.ID]dueTimes, error) {
	links, err := session.Links(jobIDs...)
	if err != nil {
		return nil, err
	}
	scheduledBy := func(link store.Link) store.ID { return cmp.Or(link.RootID, link.ID) }
	marks, err := session.Marks(store.IDsOf(links, scheduledBy)...)
	if err != nil {
		return nil, err
	}
	scheduled, err := jobs.JobsAt(session, marks)
	sources := make(map[store.ID]dueTimes, len(links))
	for _, link := range links {
		if j := scheduled[scheduledBy(link)]; j != nil {
			place := slices.IndexFunc(marks, func(m store.Mark) bool { return m.JobID == j.ID })
			sources[link.ID] = dueTimes{job: j, mark: marks[place], ofRoot: j.ID != link.ID}
		}
	}
	return sources, err
}

// byHand reports whether the job has no schedule, so that each manual run stands for a due time.
func (d dueTimes) byHand() bool { return d.job.Schedule.Spec().Kind == schedule.Manual }

// firstAfter returns the earliest due time after a time, or store.Never, and its row if it has one.
func (d dueTimes) firstAfter(session *store.Session, after int64) (due int64, rowID store.ID, err error) {
	row, err := d.firstRowAfter(session, after)
	due = store.Never
	switch {
	case row != nil && row.ListedAt > after:
		due, rowID = row.ListedAt, row.ID
	case row != nil: // The time lies inside a range of skipped or missed due times.
		due, rowID = min(ledger.Next(d.job.Schedule, after), row.LastScheduledAt), row.ID
	}
	unsettled := d.mark.NextDueAt
	if unsettled <= after {
		unsettled = ledger.Next(d.job.Schedule, after)
	}
	for _, rowless := range []int64{d.mark.CatchUpAt, unsettled} {
		if rowless > after && rowless < due {
			due, rowID = rowless, 0
		}
	}
	return due, rowID, err
}

func (d dueTimes) firstRowAfter(session *store.Session, after int64) (*store.Execution, error) {
	if d.byHand() {
		return session.FirstManualRun(d.job.ID, after, d.ofRoot)
	}
	covering, err := session.LastDueRow(d.job.ID, after+1)
	if err != nil || covering != nil && covering.LastScheduledAt > after {
		return covering, err
	}
	return session.FirstDueRow(d.job.ID, after+1, store.Never)
}
