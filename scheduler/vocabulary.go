package scheduler

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// ID identifies a job or an execution. Zero is none.
type ID = store.ID

// ParseID reads an id as it was pasted.
func ParseID(text string) (ID, error) {
	digits, isPart := strings.CutPrefix(strings.TrimSpace(text), store.PartPrefix)
	id, err := strconv.ParseInt(digits, 10, 64)
	if err != nil || id <= 0 {
		return 0, problem.New(problem.NotFound, "%.40q is not an id: an id is a positive whole number", text)
	}
	if isPart {
		return ID(-id), nil
	}
	return ID(id), nil
}

// Status is where an execution, or one of its attempts, stands.
type Status = store.Status

// The statuses. Retry and Lost belong to attempts alone.
const (
	Queued    = store.Queued
	Running   = store.Running
	Retrying  = store.Retrying
	Success   = store.Success
	Failed    = store.Failed
	Cancelled = store.Cancelled
	Skipped   = store.Skipped
	Missed    = store.Missed
	Retry     = store.Retry
	Lost      = store.Lost
)

// Statuses lists those that an execution can have.
func Statuses() []Status {
	return []Status{Queued, Running, Retrying, Success, Failed, Cancelled, Skipped, Missed}
}

// Reason says why a due time was skipped or missed.
type Reason = store.Reason

// The reasons.
const (
	ReasonOverlap        = store.Overlap
	ReasonOverloaded     = store.Overloaded
	ReasonNoNodeUp       = store.NoNodeUp
	ReasonRedisDown      = store.RedisDown
	ReasonDatabaseDown   = store.DatabaseDown
	ReasonHandlerMissing = store.HandlerMissing
	ReasonNoMatchingNode = store.NoMatchingNode
	ReasonClocksDisagree = store.ClocksDisagree
	ReasonNothingToDo    = store.NothingToDo
	ReasonFrozen         = store.Frozen
	ReasonPoolFull       = store.PoolFull
	ReasonDisabled       = store.Disabled
	ReasonUpstream       = store.Upstream
	ReasonQueueFull      = store.QueueFull
	ReasonReplaced       = store.Replaced
	ReasonUnknown        = store.Unknown
)

// instant reads a stored time. None, and never, are the zero time.
func instant(millis int64) time.Time {
	if millis == 0 || millis == store.Never {
		return time.Time{}
	}
	return time.UnixMilli(millis).UTC()
}

func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func span(millis int64) time.Duration { return time.Duration(millis) * time.Millisecond }

// The sizes of a page of any list.
const (
	DefaultLimit = 50
	MaxLimit     = 1000
)

func pageSize(limit int) (int, error) {
	switch {
	case limit == 0:
		return DefaultLimit, nil
	case limit < 0 || limit > MaxLimit:
		return 0, problem.InField(problem.Invalid, "limit", "must be from %d to %d", 1, MaxLimit)
	}
	return limit, nil
}

func encodeCursor(position any) string {
	encoded, _ := json.Marshal(position) // Positions are numbers and strings.
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// decodeCursor is nil for the first page.
func decodeCursor[P any](cursor string) (*P, error) {
	if cursor == "" {
		return nil, nil
	}
	position := new(P)
	encoded, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || json.Unmarshal(encoded, position) != nil {
		return nil, problem.InField(problem.Invalid, "cursor", "is not one that this list gave")
	}
	return position, nil
}
