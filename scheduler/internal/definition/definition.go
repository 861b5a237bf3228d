// Package definition is all that an author says about a job, whether in code, in the form, over the
// API or in a file. It has one struct, one Validate, and one list of fields that is read from the struct.
package definition

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Definition is all that an author says about a job. Start from New, which has the defaults.
//
// The API, exports, imports, versions and diffs follow from the fields and their tags. The tag json
// names a field everywhere, doc and example describe it in the API, and retry marks the settings of a
// system job that a person may change. A field is stored in the field of store.Rules that has its Go name.
type Definition struct {
	Name             string        `json:"name" required:"true" doc:"Unique in its group, ignoring case."`
	Group            string        `json:"group" doc:"If left out, default."`
	Description      string        `json:"description"`
	Owner            string        `json:"owner" doc:"Free text: whom to ask about it."`
	Handler          string        `json:"handler" required:"true" doc:"A handler's key." example:"http.request"`
	Params           params.Values `json:"params" doc:"As the handler's params_schema says. A secret is never returned; leave it out to keep it, or give null to clear it."`
	Schedule         schedule.Spec `json:"schedule" required:"true"`
	Overlap          Overlap       `json:"overlap" doc:"forbid (the default), allow, queue or replace."`
	MaxWaiting       int           `json:"max_waiting" doc:"With queue, how many runs may wait before the oldest is skipped. From 1 to 10,000, and 100 by default."`
	Misfire          Misfire       `json:"misfire" doc:"fire_once (the default), fire_all or skip."`
	LateLimit        time.Duration `json:"late_limit" doc:"How late a missed due time may still be run. 0s is no limit. By default it is 1h if misfire is left out, and 0s if misfire is given. A once schedule has none."`
	Takeover         bool          `json:"takeover" doc:"Whether another node runs an execution whose node died. True by default."`
	MaxRetries       int           `json:"max_retries" retry:"true" doc:"From 0 to 100."`
	RetryInterval    time.Duration `json:"retry_interval" retry:"true" doc:"10s by default."`
	Backoff          Backoff       `json:"backoff" retry:"true" doc:"fixed (the default) or exponential."`
	Timeout          time.Duration `json:"timeout" doc:"Of each attempt. 0s is none."`
	ExpectedDuration time.Duration `json:"expected_duration" doc:"A run that takes longer counts as slow. 0s is none."`
	Pool             string        `json:"pool" doc:"The name of the pool that bounds how many attempts of its jobs run at once. Empty is none."`
	Deadline         time.Duration `json:"deadline" doc:"It alerts if the job has not succeeded this long after a due time. 0s is none."`
	Jitter           time.Duration `json:"jitter" doc:"Each scheduled start is put off by up to this long. The due time stays. 0s is none."`

	Labels label.Set `json:"labels" doc:"Only a node that has all of these runs the job."`
	FanOut FanOut    `json:"fan_out" doc:"Gives each execution parts, by one of items, shards, from and everywhere. Empty for none."`
}

// Overlap says what becomes of a due time while the job has an unfinished execution.
type Overlap string

// The overlap policies.
const (
	Forbid  Overlap = "forbid"
	Allow   Overlap = "allow"
	Queue   Overlap = "queue"
	Replace Overlap = "replace"
)

// Misfire says what becomes of missed due times.
type Misfire string

// The misfire policies.
const (
	Skip     Misfire = "skip"
	FireOnce Misfire = "fire_once"
	FireAll  Misfire = "fire_all"
)

// Backoff says how the wait between retries grows.
type Backoff string

// The kinds of backoff. Exponential doubles the wait each time, up to a day.
const (
	Fixed       Backoff = "fixed"
	Exponential Backoff = "exponential"
)

// Overlaps and Misfires are the policies that this version knows.
var (
	Overlaps = []Overlap{Forbid, Allow, Queue, Replace}
	Misfires = []Misfire{Skip, FireOnce, FireAll}
)

const (
	// DefaultGroup is the group of a job that names none.
	DefaultGroup = "default"
	// SystemGroup is kept for code, so that no job from the portal can stand in a deploy's way.
	SystemGroup = "system"
	// DefaultLateLimit is the late limit of a job that names no misfire policy.
	DefaultLateLimit = time.Hour
	// DefaultMaxWaiting is how many runs of a job may wait under Queue, unless it says otherwise.
	DefaultMaxWaiting = 100
	// NotGiven stands for a duration that was left out, where that differs from a duration of zero.
	NotGiven time.Duration = math.MinInt64
)

// New has the defaults. Misfire and LateLimit stay open, since theirs depend on other fields.
func New() Definition {
	return Definition{
		Group: DefaultGroup, Overlap: Forbid, MaxWaiting: DefaultMaxWaiting, LateLimit: NotGiven, Takeover: true,
		RetryInterval: 10 * time.Second, Backoff: Fixed,
	}
}

// FillDefaults settles the defaults that depend on other fields.
func (d *Definition) FillDefaults() {
	namesPolicy := strings.TrimSpace(string(d.Misfire)) != ""
	if !namesPolicy {
		d.Misfire = FireOnce
	}
	switch {
	case d.LateLimit != NotGiven:
	case namesPolicy || d.HasKind(schedule.Once):
		d.LateLimit = 0
	default:
		d.LateLimit = DefaultLateLimit
	}
}

// HasKind reports whether the schedule is of a kind, even before Validate has tidied its spelling.
func (d Definition) HasKind(kind schedule.Kind) bool {
	return strings.EqualFold(strings.TrimSpace(string(d.Schedule.Kind)), string(kind))
}

// NeedsLock reports whether the job cannot overlap itself, whatever its overlap policy says.
func (d Definition) NeedsLock() bool { return d.MaxRetries > 0 || d.HasKind(schedule.Delay) }

// Key is alike for definitions that name the same job.
func (d Definition) Key() string {
	return Key(typed.Fold(cmp.Or(strings.TrimSpace(d.Group), DefaultGroup)), typed.Fold(strings.TrimSpace(d.Name)))
}

// Key is the key of the job that has a folded group and name.
func Key(foldedGroup, foldedName string) string { return foldedGroup + "\x00" + foldedName }

// GroupOfKey is the folded group that a key starts with.
func GroupOfKey(key string) string {
	group, _, _ := strings.Cut(key, "\x00")
	return group
}
