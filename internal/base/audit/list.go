package audit

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/stores"
)

// Event is an entry as it was recorded.
type Event struct {
	Entry
	ID    int64
	At    time.Time
	Actor Actor
}

// Filter picks events. Its empty fields pick all.
type Filter struct {
	Actor       string
	UserID      *int64 // Tells namesakes apart. See Actor.UserID.
	JobID       int64  // The events of a job, and of what belongs to it.
	Via         string
	Action      string
	SubjectKind string
	SubjectID   string
	From, To    time.Time // From is included, To is not.
	Cursor      string
	Limit       int
}

// List gives events, newest first.
func List(ctx context.Context, db *gorm.DB, filter Filter) (page.Of[Event], error) {
	var events page.Of[Event]
	limit := min(filter.Limit, 1000)
	if limit <= 0 {
		limit = 50
	}
	// GORM leaves a struct's empty fields out of the condition.
	query := db.WithContext(ctx).Where(&eventRow{
		Actor: filter.Actor, Via: filter.Via, Action: filter.Action,
		SubjectKind: filter.SubjectKind, SubjectID: filter.SubjectID,
	})
	if filter.UserID != nil {
		query = query.Where("actor_id = ?", *filter.UserID)
	}
	if filter.JobID != 0 {
		query = query.Where("job_id = ? OR (subject_kind = 'job' AND subject_id = ?)", filter.JobID, strconv.FormatInt(filter.JobID, 10))
	}
	if !filter.From.IsZero() {
		query = query.Where("happened_at >= ?", filter.From.UnixMilli())
	}
	if !filter.To.IsZero() {
		query = query.Where("happened_at < ?", filter.To.UnixMilli())
	}
	if filter.Cursor != "" {
		var at, id int64
		if _, err := fmt.Sscanf(filter.Cursor, "%d-%d", &at, &id); err != nil {
			return events, problem.InField(problem.Invalid, "cursor", "is not one that this list gave out")
		}
		query = query.Where("happened_at <= ? AND (happened_at < ? OR id < ?)", at, at, id)
	}

	var rows []eventRow
	if err := query.Order("happened_at DESC, id DESC").Limit(limit + 1).Find(&rows).Error; err != nil {
		return events, stores.Explain(err)
	}
	if len(rows) > limit {
		rows = rows[:limit]
		events.Next = fmt.Sprintf("%d-%d", rows[limit-1].HappenedAt, rows[limit-1].ID)
	}
	for _, row := range rows {
		events.Items = append(events.Items, Event{
			Entry: Entry{row.Action, row.SubjectKind, row.SubjectID, row.Subject, row.Detail, row.JobID},
			ID:    row.ID,
			At:    time.UnixMilli(row.HappenedAt).UTC(),
			Actor: Actor{row.Actor, row.ActorID, row.Via, row.Address},
		})
	}
	return events, nil
}

// Actors lists the name and user id of everyone whom the trail has as an actor, deleted users too.
func Actors(ctx context.Context, db *gorm.DB) (actors []Actor, err error) {
	err = db.WithContext(ctx).Model(&eventRow{}).Select("actor AS name, actor_id AS user_id").Where("actor > ''").
		Group("actor, actor_id").Order("actor, actor_id").Scan(&actors).Error
	return actors, stores.Explain(err)
}
