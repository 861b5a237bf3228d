package alert

import (
	"context"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
)

type channelRow struct {
	ID scheduler.ID `gorm:"primaryKey;autoIncrement:false"`
	Settings
	FoldedName  string
	Host        string
	OpenURL     string // See seal.
	Credentials string // Sealed JSON, or empty.
	HasSecret   bool
	PortalURL   string
	Version     int
	CreatedAt   int64 `gorm:"autoCreateTime:false"`

	Queued        int64 // The number of its latest alert.
	Delivered     int64 // The number up to which alerts have arrived, or been given up.
	NextAttemptAt int64
	ClaimedUntil  int64
	Failures      int
	LastError     string
	FailingSince  int64
	DeliveredAt   int64
	Doubts        int   // How many messages since the last that arrived may have arrived too.
	Doubted       int64 // The number of the last alert in the first of those.

	Deferrals []deferral `gorm:"serializer:json"`
	ResendAt  int64      // When the first of them is tried again, or 0 if there are none.
}

func (channelRow) TableName() string { return "belfry_alert_channels" }

// session runs every query of this package.
type session struct{ db *gorm.DB }

func (s *Service) session(ctx context.Context) session {
	return session{s.config.Stores.DB.WithContext(ctx)}
}

func (s *Service) transact(ctx context.Context, work func(session) error) error {
	return s.config.Stores.Transact(ctx, func(tx *gorm.DB) error { return work(session{tx}) })
}

func all[T any](query *gorm.DB) ([]T, error) {
	var rows []T
	err := query.Find(&rows).Error
	return rows, stores.Explain(err)
}

func (s session) locking() session {
	return session{s.db.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})}
}

func (s session) channels() ([]channelRow, error) { return all[channelRow](s.db.Order("id")) }

func (s session) channel(id scheduler.ID) (channelRow, error) {
	rows, err := all[channelRow](s.db.Where("id = ?", id))
	if err != nil {
		return channelRow{}, err
	}
	if len(rows) == 0 {
		return channelRow{}, problem.New(problem.NotFound, "there is no alert channel %s", id.String())
	}
	return rows[0], nil
}

func (s session) addChannel(row *channelRow) error { return s.db.Create(row).Error }

func (s session) saveChannel(row *channelRow) error {
	return s.db.Select("*").Updates(row).Error
}

func (s session) deleteChannel(id scheduler.ID) error {
	if err := s.db.Where("channel_id = ?", id).Delete(&Alert{}).Error; err != nil {
		return err
	}
	if err := s.db.Where("channel_id = ?", id).Delete(&standing{}).Error; err != nil {
		return err
	}
	if err := s.db.Where("channel_id = ?", id).Delete(&toldWarning{}).Error; err != nil {
		return err
	}
	return s.db.Where("id = ?", id).Delete(&channelRow{}).Error
}

func (s session) audit(ctx context.Context, action string, row *channelRow) error {
	return audit.Record(ctx, s.db, audit.Entry{
		Action: action, SubjectKind: "channel", SubjectID: row.ID.String(), Subject: row.Name, Detail: string(row.Kind) + " " + row.Host,
	})
}

// jobs returns the names, handlers and states of those of the jobs, and kinds of tasks, that exist.
func (s session) jobs(ids []scheduler.ID) (map[scheduler.ID]store.Job, error) {
	jobs := map[scheduler.ID]store.Job{}
	for part := range slices.Chunk(ids, store.BatchSize) {
		rows, err := all[store.Job](s.db.Select("id", "name", "job_group", "handler", "policy", "enabled", "deleted_in").Where("id IN ?", part))
		if err != nil {
			return nil, err
		}
		kinds, err := s.kindsAsJobs(part)
		if err != nil {
			return nil, err
		}
		for _, row := range append(rows, kinds...) {
			jobs[row.ID] = row
		}
	}
	return jobs, nil
}

// details says what went wrong with each execution.
func (s session) details(ids []scheduler.ID, errorOf func(*store.Execution) string) (map[scheduler.ID]string, error) {
	rows, err := all[store.Execution](s.db.Select("id", "handler", "params", "inherited", "summary", "reason").Where("id IN ?", ids))
	details := map[scheduler.ID]string{}
	for _, row := range rows {
		details[row.ID] = errorOf(&row) + string(row.Reason) // It has one or the other.
	}
	return details, err
}

func (s session) untold(limit int) ([]store.Incident, error) {
	return all[store.Incident](s.db.Where("untold > 0").Limit(limit))
}

// takePendingNews returns incidents with news, and marks them told. It never waits for a job's outcome
// to be stored. Recoveries come first: a job's open incident is newer than its closed ones.
func (s session) takePendingNews() ([]store.Incident, error) {
	query := s.db.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate, Options: clause.LockingOptionsSkipLocked})
	if s.db.Name() == "mysql" {
		query = query.Table("belfry_incidents FORCE INDEX (incidents_untold)")
	}
	incidents, err := all[store.Incident](query.Select("closed_at, job_id, cause, execution_id, opened_at, closed_by, untold").
		Where("untold > 0").Order("untold DESC").Limit(store.BatchSize))
	if err != nil {
		return nil, err
	}
	type group struct {
		closedAt int64
		cause    store.Cause
	}
	groups := map[group][]scheduler.ID{}
	for _, i := range incidents {
		key := group{i.ClosedAt, i.Cause}
		groups[key] = append(groups[key], i.JobID)
	}
	for key, jobIDs := range groups {
		told := s.db.Table("belfry_incidents").Where("closed_at = ? AND cause = ? AND job_id IN ?", key.closedAt, key.cause, jobIDs).Update("untold", 0)
		if told.Error != nil {
			return nil, told.Error
		}
	}
	return incidents, nil
}

// enqueue numbers and stores the alerts of a locked channel, and drops its oldest past the limit.
func (s session) enqueue(channel *channelRow, alerts []Alert) error {
	for i := range alerts {
		channel.Queued++
		alerts[i].ChannelID, alerts[i].Number = channel.ID, channel.Queued
	}
	if err := s.db.CreateInBatches(alerts, 50).Error; err != nil {
		return err
	}
	if err := s.db.Where("channel_id = ? AND number <= ?", channel.ID, channel.Queued-alertsKept).Delete(&Alert{}).Error; err != nil {
		return err
	}
	return s.db.Model(channel).Select("queued", "next_attempt_at").Updates(channel).Error
}

// giveUp stops a locked channel from sending its alerts up to a number, and marks them so. The caller saves the channel.
func (s session) giveUp(channel *channelRow, through int64) error {
	if through <= channel.Delivered {
		return nil
	}
	waiting := s.db.Model(&Alert{}).Where("channel_id = ? AND number > ? AND number <= ?", channel.ID, channel.Delivered, through)
	channel.Delivered = through
	return waiting.Update("unconfirmed", true).Error
}

// latest returns a channel's alerts with numbers in (after, through], newest first.
func (s session) latest(channelID scheduler.ID, after, through int64, limit int) ([]Alert, error) {
	return all[Alert](s.db.Where("channel_id = ? AND number > ? AND number <= ?", channelID, after, through).Order("number DESC").Limit(limit))
}

// countWaiting counts a channel's undelivered alerts by event.
func (s session) countWaiting(channel *channelRow) (map[Event]int64, error) {
	rows, err := all[struct {
		Event Event
		Total int64
	}](s.db.Model(&Alert{}).Select("event, COUNT(*) AS total").
		Where("channel_id = ? AND number > ? AND number <= ?", channel.ID, channel.Delivered, channel.Queued).Group("event"))
	counts := map[Event]int64{}
	for _, row := range rows {
		counts[row.Event] = row.Total
	}
	return counts, err
}

func (s session) dueChannels(now int64) ([]channelRow, error) {
	return all[channelRow](s.db.Where("(queued > delivered OR resend_at BETWEEN 1 AND ?) AND next_attempt_at <= ? AND claimed_until <= ?", now, now, now))
}

// claim succeeds only if no node has claimed or edited the channel since the row was read.
func (s session) claim(row *channelRow, until int64) (bool, error) {
	claimed := s.db.Model(&channelRow{}).
		Where("id = ? AND version = ? AND claimed_until = ? AND next_attempt_at = ? AND delivered = ?",
			row.ID, row.Version, row.ClaimedUntil, row.NextAttemptAt, row.Delivered).
		Update("claimed_until", until)
	return claimed.RowsAffected > 0, stores.Explain(claimed.Error)
}
