// Package deadline opens an incident when a job has not succeeded by its deadline after a due time.
//
// Running a job costs nothing for this. Each job with a deadline has one watch in SQL, and when that
// comes due the leader reads the job's history. So a due time is judged alike whether its run is slow,
// waits, was skipped, or has no row at all yet.
package deadline

import "github.com/belfry/belfry/scheduler/internal/store"

// Follow keeps the watches in step with jobs that are being saved. A new deadline holds from the
// next due time, and a changed one does not judge what has already passed it.
func Follow(session *store.Session, jobs []store.Job, now int64) error {
	watches, err := session.LockDeadlineWatches(store.IDsOf(jobs, func(j store.Job) store.ID { return j.ID }))
	if err != nil {
		return err
	}
	latest := make(map[store.ID]*store.Job, len(jobs)) // One change can save a job twice.
	for i := range jobs {
		latest[jobs[i].ID] = &jobs[i]
	}
	var kept []store.DeadlineWatch
	var ended []store.ID
	for id, j := range latest {
		rules, _ := j.Policy.Rules() // A job that is being saved has been read whole.
		watch, watched := watches[id]
		if rules.Deadline == 0 || !j.Enabled || j.DeletedIn != 0 {
			if watched {
				ended = append(ended, id)
			}
			continue
		}
		switch {
		case !watched:
			watch.JudgedThrough = now - 1
		case watch.Deadline != rules.Deadline:
			watch.JudgedThrough = max(watch.JudgedThrough, now-rules.Deadline)
		}
		watch.JobID, watch.Deadline, watch.CheckAt = id, rules.Deadline, now
		kept = append(kept, watch)
	}
	if err := session.DeleteDeadlineWatches(ended); err != nil {
		return err
	}
	return session.SaveDeadlineWatches(kept)
}
