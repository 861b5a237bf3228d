package store

import (
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/scheduler/internal/definition"
)

// Status is where an execution, or one of its attempts, stands.
type Status string

// The statuses. Retry and Lost belong to attempts alone.
const (
	Queued    Status = "QUEUED"
	Running   Status = "RUNNING"
	Retrying  Status = "RETRYING"
	Success   Status = "SUCCESS"
	Failed    Status = "FAILED"
	Cancelled Status = "CANCELLED"
	Skipped   Status = "SKIPPED"
	Missed    Status = "MISSED"
	Retry     Status = "RETRY"
	Lost      Status = "LOST"
)

var unfinished = []Status{Queued, Running, Retrying}

// Finished reports whether the status is an outcome.
func (s Status) Finished() bool { return s != Queued && s != Running && s != Retrying }

// Reason says why a due time was skipped or missed.
type Reason string

// The reasons.
const (
	Overlap        Reason = "overlap"
	Overloaded     Reason = "overloaded"
	NoNodeUp       Reason = "no node up"
	RedisDown      Reason = "Redis down"
	DatabaseDown   Reason = "database down"
	HandlerMissing Reason = "handler missing"
	NoMatchingNode Reason = "no matching node"
	ClocksDisagree Reason = "clocks disagree"
	Frozen         Reason = "frozen"
	PoolFull       Reason = "pool full"
	Unknown        Reason = "unknown"
	Disabled       Reason = "disabled"
	Upstream       Reason = "upstream"
	QueueFull      Reason = "queue full"
	Replaced       Reason = "replaced"
	// NothingToDo is a handler's own skip. The words that it gave are in the execution's Summary.
	NothingToDo Reason = "nothing to do"
)

// InWords gives the reason so that it can follow "because".
func (r Reason) InWords() phrase.Phrase {
	switch r {
	case Overlap:
		return phrase.New("an earlier execution was still running")
	case NothingToDo:
		return phrase.New("its handler had nothing to do")
	case Frozen:
		return phrase.New("its group was frozen")
	case PoolFull:
		return phrase.New("its pool was full, and an earlier execution was still waiting for a place")
	case Upstream:
		return phrase.New("a step before it did not end as it needs")
	case Disabled:
		return phrase.New("the job was disabled")
	case QueueFull:
		return phrase.New("the queue was full, and later runs took its place")
	case Replaced:
		return phrase.New("a later run replaced it")
	case Overloaded:
		return phrase.New("the nodes were overloaded")
	case NoNodeUp:
		return phrase.New("no node was taking work: all were down, drained or shutting down")
	case RedisDown:
		return phrase.New("Redis was down")
	case DatabaseDown:
		return phrase.New("the database was down")
	case HandlerMissing:
		return phrase.New("no node had its handler, with settings that let it run")
	case NoMatchingNode:
		return phrase.New("no node had its labels")
	case ClocksDisagree:
		return phrase.New("the clocks of Redis and the database disagreed")
	default:
		return phrase.New("no node took it, for a reason that is unknown")
	}
}

// These are the policies that the engine asks about, as a job's row has them.
const (
	OverlapAllow    = string(definition.Allow)
	OverlapQueue    = string(definition.Queue)
	OverlapReplace  = string(definition.Replace)
	MisfireFireAll  = string(definition.FireAll)
	MisfireFireOnce = string(definition.FireOnce)
)
