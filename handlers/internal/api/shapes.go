package api

import (
	"context"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/belfry/belfry/internal/base/page"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
)

// Time is RFC 3339 in UTC with milliseconds. The zero time is null.
type Time struct{ time.Time }

// MarshalJSON keeps the milliseconds even when they are zero, so that times sort as text.
func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return t.UTC().AppendFormat(nil, `"2006-01-02T15:04:05.000Z"`), nil
}

// Schema implements huma.SchemaProvider.
func (Time) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time", Nullable: true}
}

// ByID is the input of a call about one job or execution.
type ByID struct {
	ID string `path:"id"`
}

func (in ByID) parseID() (scheduler.ID, error) { return scheduler.ParseID(in.ID) }

type identified interface{ parseID() (scheduler.ID, error) }

// withID hands a call the id in its path.
func withID[In identified, Out any](call func(context.Context, scheduler.ID, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, err error) {
		id, err := in.parseID()
		if err != nil {
			return out, err
		}
		return call(ctx, id, in)
	}
}

// idOnly adapts a service method that takes nothing but the id.
func idOnly[Out any](call func(context.Context, scheduler.ID) (Out, error)) func(context.Context, scheduler.ID, ByID) (Out, error) {
	return func(ctx context.Context, id scheduler.ID, _ ByID) (Out, error) { return call(ctx, id) }
}

// idText is empty for no id.
func idText(id scheduler.ID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}

// Paging is the part of the input that every list takes.
type Paging struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
	Cursor string `query:"cursor" doc:"The next_cursor of the page before."`
}

// pageOfOne is the input of a list that belongs to what its path names.
type pageOfOne struct {
	ByID
	Paging
}

// List is one page of a list.
type List[T any] struct {
	Items      []T    `json:"items" nullable:"false"`
	NextCursor string `json:"next_cursor" doc:"Empty on the last page."`
}

func listOf[From, To any](found page.Of[From], present func(From) To) List[To] {
	return List[To]{Items: each(found.Items, present), NextCursor: found.Next}
}

// each is never nil, which JSON would write as null.
func each[From, To any](items []From, present func(From) To) []To {
	presented := make([]To, len(items))
	for i, item := range items {
		presented[i] = present(item)
	}
	return presented
}

// pageOf pages a list that is short enough to be read whole.
func pageOf[T any](all []T, paging Paging) (page.Of[T], error) {
	from, err := strconv.ParseUint("0"+paging.Cursor, 10, 31)
	if err != nil {
		return page.Of[T]{}, problem.InField(problem.Invalid, "cursor", "is not one that this list gave")
	}
	rest := all[min(int(from), len(all)):]
	if len(rest) <= paging.Limit {
		return page.Of[T]{Items: rest}, nil
	}
	return page.Of[T]{Items: rest[:paging.Limit], Next: strconv.Itoa(int(from) + paging.Limit)}, nil
}
