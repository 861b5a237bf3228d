package alert

import (
	"cmp"
	"context"
	"slices"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

func (row *channelRow) channel() Channel {
	c := Channel{
		Settings: row.Settings, ID: row.ID, Version: row.Version, Host: row.Host, HasSecret: row.HasSecret,
		Waiting: row.Queued - row.Delivered, DeliveredAt: instant(row.DeliveredAt), Error: row.LastError, FailingSince: instant(row.FailingSince),
	}
	if c.Waiting > 0 && c.Error != "" {
		c.NextAttemptAt = instant(row.NextAttemptAt)
	}
	return c
}

// Channels lists them all, by name.
func (s *Service) Channels(ctx context.Context) ([]Channel, error) {
	rows, err := s.session(ctx).channels()
	slices.SortFunc(rows, func(a, b channelRow) int { return cmp.Compare(a.FoldedName, b.FoldedName) })
	channels := make([]Channel, len(rows))
	for i := range rows {
		channels[i] = rows[i].channel()
	}
	return channels, err
}

// Channel returns one.
func (s *Service) Channel(ctx context.Context, id scheduler.ID) (Channel, error) {
	row, err := s.session(ctx).channel(id)
	return row.channel(), err
}

// CreateChannel adds a channel, which hears of incidents that open from now on.
func (s *Service) CreateChannel(ctx context.Context, d Definition) (Channel, error) {
	var row channelRow
	err := s.change(ctx, func(tx session) error {
		others, err := tx.channels()
		if err != nil {
			return err
		}
		if len(others) >= ChannelLimit {
			return problem.New(problem.Invalid, "there are already %d alert channels, which is the limit", ChannelLimit)
		}
		row = channelRow{ID: s.ids.Next(s.now()), CreatedAt: s.now()}
		return s.save(ctx, tx, &row, d, "channel.create", tx.addChannel)
	})
	return row.channel(), err
}

// UpdateChannel replaces a channel's definition, unless it is no longer at that version; 0 stands
// for any. Alerts that are waiting are tried again at once.
func (s *Service) UpdateChannel(ctx context.Context, id scheduler.ID, version int, d Definition) (Channel, error) {
	var row channelRow
	err := s.change(ctx, func(tx session) (err error) {
		if row, err = tx.locking().channel(id); err != nil {
			return err
		}
		if version != 0 && version != row.Version {
			return problem.New(problem.Conflict, "someone else has changed this channel meanwhile: reload it and make your change again")
		}
		row.retryNow()
		return s.save(ctx, tx, &row, d, "channel.edit", tx.saveChannel)
	})
	return row.channel(), err
}

func (s *Service) save(ctx context.Context, tx session, row *channelRow, d Definition, action string, write func(*channelRow) error) error {
	var wrong problem.Fields
	checkSettings(&wrong, &d.Settings)
	jobs, err := tx.jobs(d.JobIDs[:min(len(d.JobIDs), JobLimit)])
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(d.JobIDs, func(id scheduler.ID) bool { return jobs[id].ID == 0 }); i >= 0 && len(d.JobIDs) <= JobLimit {
		wrong.Add("job_ids", "there is no job %s", d.JobIDs[i].String())
	}
	secrets, err := s.resolve(&wrong, row, d)
	if err = cmp.Or(wrong.Err(), err); err != nil {
		return err
	}
	row.Settings, row.FoldedName, row.PortalURL = d.Settings, typed.Fold(d.Name), cmp.Or(d.PortalURL, row.PortalURL)
	row.Version++
	row.dropStaleDeferrals()
	if err := s.seal(row, secrets); err != nil {
		return err
	}
	if err := write(row); stores.IsDuplicate(err) {
		return problem.InField(problem.Conflict, "name", "is taken by another channel")
	} else if err != nil {
		return err
	}
	return tx.audit(ctx, action, row)
}

// DeleteChannel deletes a channel with its alerts, delivered or not.
func (s *Service) DeleteChannel(ctx context.Context, id scheduler.ID) error {
	return s.change(ctx, func(tx session) error {
		row, err := tx.locking().channel(id)
		if err != nil {
			return err
		}
		if err := tx.deleteChannel(id); err != nil {
			return err
		}
		return tx.audit(ctx, "channel.delete", &row)
	})
}

func (s *Service) change(ctx context.Context, work func(session) error) error {
	if s.config.Scheduler.ReadOnly() {
		return problem.ReadOnly()
	}
	return s.transact(ctx, work)
}

// JobNames gives "group/name" for each of the jobs that exists.
func (s *Service) JobNames(ctx context.Context, ids []scheduler.ID) (map[scheduler.ID]string, error) {
	jobs, err := s.session(ctx).jobs(ids)
	names := make(map[scheduler.ID]string, len(jobs))
	for id, job := range jobs {
		names[id] = job.Group + "/" + job.Name
	}
	return names, err
}

// Recent returns the latest alerts of all channels, newest first.
func (s *Service) Recent(ctx context.Context, limit int) ([]Logged, error) {
	channels, err := s.session(ctx).channels()
	if err != nil {
		return nil, err
	}
	var recent []Logged
	for _, channel := range channels {
		alerts, err := s.session(ctx).latest(channel.ID, 0, channel.Queued, limit)
		if err != nil {
			return nil, err
		}
		for _, a := range alerts {
			recent = append(recent, Logged{Alert: a, Channel: channel.Name, Delivered: a.Number <= channel.Delivered && !a.Unconfirmed})
		}
	}
	slices.SortStableFunc(recent, func(a, b Logged) int { return cmp.Compare(b.HappenedAt, a.HappenedAt) })
	recent = recent[:min(len(recent), limit)]
	return recent, s.closeErrors(ctx, recent)
}

// closeErrors words each error anew while its execution is kept, because the first release stored them whole.
func (s *Service) closeErrors(ctx context.Context, alerts []Logged) error {
	errorOf, err := s.config.Scheduler.ClosedErrors(ctx)
	if err != nil {
		return err
	}
	details, err := s.session(ctx).details(store.IDsOf(alerts, func(a Logged) scheduler.ID { return a.ExecutionID }), errorOf)
	for i, a := range alerts {
		if detail, kept := details[a.ExecutionID]; kept && a.Event == Failed {
			alerts[i].Detail = detail
		}
	}
	return err
}
