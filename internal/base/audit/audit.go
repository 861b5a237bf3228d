// Package audit keeps the trail of who changed what. An event is written in the transaction of
// the change that it tells of, so neither exists without the other.
package audit

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"
)

// The ways in which an actor reaches Belfry.
const (
	Portal = "portal"
	API    = "api"
	CLI    = "cli"
	Client = "client" // A program, through the Go client.
	System = "system"
)

// Actor is whoever is making a change.
type Actor struct {
	Name    string
	UserID  int64 // Zero for one that is no user of the portal, such as the command line's.
	Via     string
	Address string
}

type actorKey struct{}

// WithActor says who makes the changes that are done under the context.
func WithActor(ctx context.Context, actor Actor) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

// ActorOf gives the context's actor, which is Belfry itself if none was set.
func ActorOf(ctx context.Context) Actor {
	if actor, ok := ctx.Value(actorKey{}).(Actor); ok {
		return actor
	}
	return Actor{Name: System, Via: System}
}

// Entry describes one change. It must hold no secret.
type Entry struct {
	Action      string // Such as "job.create".
	SubjectKind string
	SubjectID   string
	Subject     string // Its name at the time.
	Detail      string
	JobID       int64 // Set if the subject is not a job but belongs to one, as an execution does.
}

type eventRow struct {
	ID          int64
	HappenedAt  int64
	Actor       string
	ActorID     int64
	Via         string
	Address     string
	Action      string
	SubjectKind string
	SubjectID   string
	Subject     string
	Detail      string
	JobID       int64
}

func (eventRow) TableName() string { return "belfry_audit_events" }

// Record writes entries in the change's transaction, under the context's actor.
func Record(ctx context.Context, tx *gorm.DB, entries ...Entry) error {
	actor, now := ActorOf(ctx), time.Now().UnixMilli()
	rows := make([]eventRow, len(entries))
	for i, entry := range entries {
		rows[i] = eventRow{
			HappenedAt:  now,
			Actor:       fit(actor.Name, 128),
			ActorID:     actor.UserID,
			Via:         actor.Via,
			Address:     fit(actor.Address, 64),
			Action:      entry.Action,
			SubjectKind: entry.SubjectKind,
			SubjectID:   fit(entry.SubjectID, 128),
			Subject:     fit(entry.Subject, 300),
			Detail:      fit(entry.Detail, 4000),
			JobID:       entry.JobID,
		}
	}
	return tx.CreateInBatches(rows, 100).Error
}

// fit makes any text storable in a column of so many characters, so the trail never fails a change.
func fit(text string, characters int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if utf8.RuneCountInString(text) <= characters {
		return text
	}
	return string([]rune(text)[:characters-1]) + "…"
}
