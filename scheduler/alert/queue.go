package alert

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// alertsKept is how many of a channel's latest alerts stay, delivered or not.
const alertsKept = 10_000

// news is an alert that has no channel yet.
type news struct {
	Alert
	openedAt int64
}

// queue is the leader's chore that turns incidents into alerts.
func (s *Service) queue(ctx context.Context) error {
	untold, err := s.session(ctx).untold(1)
	if err != nil || len(untold) == 0 {
		return err
	}
	errorOf, err := s.config.Scheduler.ClosedErrors(ctx)
	for more := true; more && err == nil; {
		err = s.transact(ctx, func(tx session) error {
			// These locks also keep a second leader waiting.
			channels, err := tx.locking().channels()
			if err != nil {
				return err
			}
			incidents, err := tx.takeUntold()
			if more = len(incidents) == store.BatchSize; err != nil || len(channels) == 0 {
				return err
			}
			told, err := newsOf(tx, incidents, errorOf)
			for i := 0; err == nil && i < len(channels); i++ {
				err = s.offer(tx, &channels[i], told)
			}
			return err
		})
	}
	return err
}

// newsOf is in order of time, and leaves out deleted jobs.
func newsOf(tx session, incidents []store.Incident, errorOf func(*store.Execution) string) ([]news, error) {
	jobs, err := tx.jobs(store.IDsOf(incidents, func(i store.Incident) scheduler.ID { return i.JobID }))
	if err != nil {
		return nil, err
	}
	details, err := tx.details(store.IDsOf(incidents, func(i store.Incident) scheduler.ID { return i.ExecutionID }), errorOf)
	if err != nil {
		return nil, err
	}
	var openings, recoveries []news
	for _, incident := range incidents {
		job := jobs[incident.JobID]
		if job.DeletedIn != 0 {
			continue
		}
		n := news{Alert{JobID: job.ID, JobName: job.Name, JobGroup: job.Group}, incident.OpenedAt}
		if incident.Untold&store.Recovered != 0 {
			n.Event, n.ExecutionID, n.HappenedAt = Recovered, incident.ClosedBy, incident.ClosedAt
			recoveries = append(recoveries, n)
		}
		if incident.Untold&store.Opened != 0 {
			n.Event, n.ExecutionID, n.HappenedAt = Event(incident.Cause), incident.ExecutionID, incident.OpenedAt
			n.Detail = map[Event]string{Failed: details[n.ExecutionID], Missed: details[n.ExecutionID], HandlerMissing: job.Handler}[n.Event]
			openings = append(openings, n)
		}
	}
	told := slices.Concat(openings, recoveries) // Openings come first among equals.
	slices.SortStableFunc(told, func(a, b news) int { return cmp.Compare(a.HappenedAt, b.HappenedAt) })
	return told, nil
}

// offer queues what a channel covers. It hears nothing of an incident that is older than itself,
// so it gets no recovery without its alert.
func (s *Service) offer(tx session, channel *channelRow, told []news) error {
	var alerts []Alert
	for _, n := range told {
		if _, chosen := slices.BinarySearch(channel.JobIDs, n.JobID); (chosen || channel.AllJobs) && n.openedAt >= channel.CreatedAt {
			alerts = append(alerts, n.Alert)
		}
	}
	if len(alerts) == 0 {
		return nil
	}
	if channel.Queued == channel.Delivered {
		channel.NextAttemptAt = max(channel.NextAttemptAt, s.now()+s.pace.gather.Milliseconds())
	}
	return tx.enqueue(channel, alerts)
}
