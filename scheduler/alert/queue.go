package alert

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// alertsKept is how many of a channel's latest alerts stay, delivered or not.
const alertsKept = 10_000

// news is an alert that has no channel yet.
type news struct {
	Alert
	closedAt int64 // Of its incident, or store.Never.
	order    int64
}

// queue is the leader's chore that makes alerts.
func (s *Service) queue(ctx context.Context) error {
	if err := s.queueIncidents(ctx); err != nil {
		return err
	}
	return s.review(ctx)
}

func (s *Service) queueIncidents(ctx context.Context) error {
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
			incidents, err := tx.takePendingNews()
			more = len(incidents) == store.BatchSize
			if err != nil || len(channels) == 0 {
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
		n := news{Alert: Alert{JobID: job.ID, JobName: job.Name, JobGroup: job.Group, JobOwner: job.Policy.Owner()}, closedAt: cmp.Or(incident.ClosedAt, store.Never)}
		if incident.PendingNews&store.Recovered != 0 {
			n.Event, n.ExecutionID, n.HappenedAt = Recovered, incident.ClosedBy, incident.ClosedAt
			recoveries = append(recoveries, n)
		}
		if incident.PendingNews&store.Opened != 0 {
			n.Event, n.ExecutionID, n.HappenedAt = Event(incident.Cause), incident.ExecutionID, incident.OpenedAt
			n.Detail = map[Event]string{Failed: details[n.ExecutionID], Missed: details[n.ExecutionID], HandlerMissing: job.Handler}[n.Event]
			openings = append(openings, n)
		}
	}
	return inOrder(slices.Concat(openings, recoveries)), nil
}

// inOrder sorts news by time, but keeps each job's as its incidents were opened and closed. Runs that
// overlap can be stored in another order than they ended, and the last word must be how the job stands.
func inOrder(told []news) []news {
	slices.SortStableFunc(told, func(a, b news) int { // Openings stay first among equals.
		return cmp.Or(cmp.Compare(a.closedAt, b.closedAt), cmp.Compare(a.HappenedAt, b.HappenedAt))
	})
	latest := map[scheduler.ID]int64{}
	for i, n := range told {
		latest[n.JobID] = max(latest[n.JobID], n.HappenedAt)
		told[i].order = latest[n.JobID]
	}
	slices.SortStableFunc(told, func(a, b news) int { return cmp.Compare(a.order, b.order) })
	return told
}

func (row *channelRow) coverage() (covers func(jobID scheduler.ID, group string) bool) {
	groups := authority.GroupsNamed(row.Groups...)
	return func(jobID scheduler.ID, group string) bool {
		_, chosen := slices.BinarySearch(row.JobIDs, jobID)
		return chosen || row.AllJobs || groups.Has(group)
	}
}

// offer queues what a channel is to be told. It hears nothing of an incident that is older than itself.
func (s *Service) offer(tx session, channel *channelRow, told []news) error {
	covers := channel.coverage()
	told = slices.DeleteFunc(slices.Clone(told), func(n news) bool { return !covers(n.JobID, n.JobGroup) || n.HappenedAt < channel.CreatedAt })
	if len(told) == 0 {
		return nil
	}
	standings, err := tx.standings(channel.ID, store.IDsOf(told, func(n news) scheduler.ID { return n.JobID }))
	if err != nil {
		return err
	}
	var alerts []Alert
	for _, n := range told {
		known := cmp.Or(standings[n.JobID], &standing{ChannelID: channel.ID, JobID: n.JobID})
		if alert, tell := known.hear(n.Alert); tell {
			alerts, standings[n.JobID] = append(alerts, alert), known
		}
	}
	return s.tell(tx, channel, slices.Collect(maps.Values(standings)), alerts)
}

// tell queues a locked channel's alerts, and stores what it then knows.
func (s *Service) tell(tx session, channel *channelRow, known []*standing, alerts []Alert) error {
	if err := tx.saveStandings(known); err != nil || len(alerts) == 0 {
		return err
	}
	if channel.Queued == channel.Delivered {
		channel.NextAttemptAt = max(channel.NextAttemptAt, s.now()+s.pace.gather.Milliseconds())
	} else { // New alerts do not sit out the long wait after an unconfirmed message.
		channel.NextAttemptAt = min(channel.NextAttemptAt, s.now()+longestBackoff.Milliseconds())
	}
	return tx.enqueue(channel, alerts)
}
