package catalog

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/seal"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

// Job is what firing needs of a job. It never changes: a new revision gets a new one.
type Job struct {
	ID                   store.ID
	Revision             int64
	Name, Group, Handler string
	Params, Secrets      string
	Need                 string
	Pool                 string // Its key, or empty.
	Policy               store.Policy
	Labels               label.Set
	Schedule             *schedule.Schedule
	LateLimit            int64 // How late a missed due time may be caught up, or 0 for no limit.
	Jitter               int64 // The longest that a scheduled start is put off.
	Overlap              string
	MaxWaiting           int
	Version              int // The number of its latest version.

	Enabled        bool
	FansOut        bool
	FromCode       bool
	ForbidsOverlap bool
	CatchesUp      bool // The latest missed due time is run.
	CatchesUpAll   bool // Every one is.
	IsRoot         bool // Other jobs run after it, so each of its executions begins a run.
	// CodeDiffers is set when the stored schedule is that of other code, and this node fires its own.
	CodeDiffers bool
	// Refusal says why this node's settings do not let it run the job, or is empty.
	Refusal string
}

// IsDelay reports whether each due time follows from the finish of the execution before.
func (j *Job) IsDelay() bool { return j.Schedule.Spec().Kind == schedule.Delay }

// WaitsForLock reports whether a due time or a manual run waits for an unfinished execution, and is not skipped for it.
func (j *Job) WaitsForLock() bool {
	return j.Overlap == store.OverlapQueue || j.Overlap == store.OverlapReplace
}

// Catalog reads stored jobs, and keeps the enabled ones that this node has the handlers for.
type Catalog struct {
	Schedules Schedules
	// Declared holds this code's system jobs by their needs.
	Declared map[string]*Declared
	// Abilities are the needs that this node can meet, each system job's with the digest of its declaration.
	Abilities map[string]string
	// Workers has the handlers that this node lacks and can pass work on for.
	Workers *roster.Roster
	// Labels are this node's.
	Labels label.Set
	// KeyNeeds says, by handler key, whether a job needs a secret that is stored apart from it.
	KeyNeeds map[string]func(params.Values) bool

	registry   *registry.Registry
	sealer     *seal.Sealer
	lastPolicy atomic.Pointer[readPolicy]

	mu         sync.Mutex
	jobs       map[store.ID]*Job
	jobsByNeed map[string]int
}

// New returns an empty catalog. That of a read-only node has no abilities.
func New(handlers *registry.Registry, declared map[string]*Declared, sealer *seal.Sealer, readOnly bool) *Catalog {
	c := &Catalog{Declared: declared, Abilities: map[string]string{}, registry: handlers, sealer: sealer, jobs: map[store.ID]*Job{}}
	c.jobsByNeed = map[string]int{}
	c.Workers = roster.New(handlers)
	if readOnly {
		return c
	}
	for _, handler := range handlers.Handlers() {
		for _, key := range append([]string{handler.Key}, handler.Formerly...) {
			c.Abilities[key] = ""
		}
	}
	for need, code := range declared {
		c.Abilities[need] = code.Digest
	}
	return c
}

// Meets reports whether this node has the handler or the system job that a need names.
func (c *Catalog) Meets(need string) bool {
	_, able := c.Abilities[need]
	return able
}

// CanRun reports whether this node or a worker has what a job needs, and this node settings that let it run.
func (c *Catalog) CanRun(j *Job) bool { return c.HasRunner(j.Need, j.Labels) && j.Refusal == "" }

// Read reads a job's row. A system job runs with the handler and params of this node's code.
func (c *Catalog) Read(row *store.Job) (*Job, error) {
	if err := row.Readable(); err != nil {
		return nil, err
	}
	times, err := c.Schedules.Parse(row.Schedule, row.AnchorAt)
	if err != nil {
		return nil, err
	}
	rules, err := c.Rules(row.Policy)
	if err != nil {
		return nil, err
	}
	j := &Job{
		ID: row.ID, Revision: row.Revision, Name: row.Name, Group: row.Group, Handler: row.Handler, Params: row.Params,
		Secrets: row.Secrets, Need: row.Need(), Pool: rules.PoolKey(), Policy: row.Policy, Schedule: times, Jitter: rules.Jitter,
		Labels: rules.Labels, FansOut: !rules.FanOut.IsZero(), Enabled: row.Enabled && row.DeletedIn == 0, FromCode: row.System(), CatchesUp: row.Misfire == store.MisfireFireOnce,
		CatchesUpAll: row.Misfire == store.MisfireFireAll, Overlap: row.Overlap, MaxWaiting: rules.MaxWaiting, Version: row.LastChange,
	}
	j.IsRoot = row.RootID == row.ID
	j.ForbidsOverlap = row.Overlap != store.OverlapAllow || rules.MaxRetries > 0 || j.IsDelay()
	if times.Spec().Kind != schedule.Once {
		j.LateLimit = rules.LateLimit
	}
	if code := c.Declared[j.Need]; code != nil {
		j.Handler, j.Params, j.CodeDiffers = code.Handler.Key, code.ParamsJSON, !store.SameSchedule(row.Schedule, code.ScheduleJSON)
		// Its workflow runs a job that is stored as a step, so an older schedule in this code would run it twice.
		j.CodeDiffers = j.CodeDiffers && times.Spec().Kind != schedule.After
		j.Refusal = c.systemRefusal(code)
	} else {
		j.Refusal = c.Refusal(row.Handler, row.Params, row.Secrets)
	}
	if !j.Labels.MetBy(c.Labels) && !c.Workers.View().Knows(j.Need) {
		j.Refusal = lacksLabels
	}
	return j, nil
}

// Keep remembers a job, so that settling its due times need not read it.
func (c *Catalog) Keep(j *Job) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(j.ID)
	c.jobs[j.ID] = j
	c.jobsByNeed[j.Need]++
}

// Drop forgets a job.
func (c *Catalog) Drop(id store.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dropLocked(id)
}

func (c *Catalog) dropLocked(id store.ID) {
	j := c.jobs[id]
	if j == nil {
		return
	}
	delete(c.jobs, id)
	c.jobsByNeed[j.Need]--
	if c.jobsByNeed[j.Need] == 0 {
		delete(c.jobsByNeed, j.Need)
	}
}

// JobsAt returns the jobs as their locked marks say they are, reading those that have changed. It
// leaves out a job that a newer version of Belfry has stored, which this one must leave alone.
func (c *Catalog) JobsAt(session *store.Session, marks []store.Mark) (map[store.ID]*Job, error) {
	jobs := make(map[store.ID]*Job, len(marks))
	var stale []store.ID
	c.mu.Lock()
	for _, mark := range marks {
		if kept := c.jobs[mark.JobID]; kept != nil && kept.Revision == mark.Revision {
			jobs[mark.JobID] = kept
		} else {
			stale = append(stale, mark.JobID)
		}
	}
	c.mu.Unlock()
	rows, err := session.Jobs(stale...)
	if err != nil {
		return nil, err
	}
	for i := range rows {
		j, err := c.Read(&rows[i])
		switch {
		case errors.Is(err, store.ErrNewerFormat):
		case err != nil:
			return nil, err
		default:
			jobs[j.ID] = j
		}
	}
	return jobs, nil
}

type readPolicy struct {
	policy store.Policy
	rules  store.Rules
}

// Rules decodes a policy. It remembers the last, which most jobs share: decoding costs a tenth of a whole run.
func (c *Catalog) Rules(policy store.Policy) (store.Rules, error) {
	if last := c.lastPolicy.Load(); last != nil && last.policy == policy {
		return last.rules, nil
	}
	rules, err := policy.Rules()
	if err == nil {
		c.lastPolicy.Store(&readPolicy{policy, rules})
	}
	return rules, err
}
