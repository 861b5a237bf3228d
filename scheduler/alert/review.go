package alert

import (
	"context"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// review tells what time alone has made news: that a job has stopped flapping, or is still in trouble
// a day later. It takes one batch, so that new alerts never wait behind many reminders.
func (s *Service) review(ctx context.Context) error {
	due, err := s.session(ctx).dueStandings(s.now(), 1)
	if err != nil || len(due) == 0 {
		return err
	}
	return s.transact(ctx, func(tx session) error {
		channels, err := tx.locking().channels()
		if err != nil {
			return err
		}
		due, err := tx.dueStandings(s.now(), store.BatchSize)
		if err != nil {
			return err
		}
		byChannel := map[scheduler.ID][]standing{}
		for _, known := range due {
			byChannel[known.ChannelID] = append(byChannel[known.ChannelID], known)
		}
		for i := range channels {
			if err := s.reviewChannel(tx, &channels[i], byChannel[channels[i].ID]); err != nil {
				return err
			}
			delete(byChannel, channels[i].ID)
		}
		for deleted := range byChannel { // By a node of the last release, which knows no standings.
			if err := tx.deleteChannel(deleted); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Service) reviewChannel(tx session, channel *channelRow, due []standing) error {
	if len(due) == 0 {
		return nil
	}
	jobIDs := store.IDsOf(due, func(known standing) scheduler.ID { return known.JobID })
	jobs, err := tx.jobs(jobIDs)
	if err != nil {
		return err
	}
	troubled, err := tx.troubled(jobIDs)
	if err != nil {
		return err
	}
	var alerts []Alert
	var kept []*standing
	var spent []scheduler.ID
	covers := channel.coverage()
	for _, known := range due {
		job := jobs[known.JobID]
		alert, tell := known.review(s.now())
		if job.ID == 0 || job.DeletedIn != 0 || !covers(job.ID, job.Group) {
			spent = append(spent, known.JobID)
			continue
		}
		// Whoever disabled a job knows of it. An incident can also have ended a moment ago, or with a deletion that was undone.
		if tell && (alert.Event != Unresolved || job.Enabled && troubled[job.ID]) {
			alert.JobID, alert.JobName, alert.JobGroup, alert.JobOwner = job.ID, job.Name, job.Group, job.Policy.Owner()
			alerts = append(alerts, alert)
		}
		if known.isSpent(s.now()) {
			spent = append(spent, known.JobID)
		} else {
			kept = append(kept, &known)
		}
	}
	if err := tx.deleteStandings(channel.ID, spent); err != nil {
		return err
	}
	return s.tell(tx, channel, kept, alerts)
}
