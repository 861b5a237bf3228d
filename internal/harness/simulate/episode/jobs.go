package episode

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/params"
	"github.com/belfry/belfry/scheduler/schedule"
)

const (
	// Jobs never join or leave checkedPool, so its limit must always hold. Edits move them in and out of sparePool.
	checkedPool = "checked"
	sparePool   = "spare"

	mostRetries = 2
	mostWaiting = 3
)

// simulatedJob is what stays the same about a job through all of its edits, and what became of it.
type simulatedJob struct {
	id            scheduler.ID
	name, handler string
	mayOverlap    bool // Some of its definitions may allow overlap.
	inCheckedPool bool
	fanOut        scheduler.FanOut
	// upstream is set for a step of the workflow, and isRoot for the job that begins it.
	upstream  []*simulatedJob
	condition schedule.Condition
	isRoot    bool

	// changes are its stored versions, in the order of their commits.
	changes []change
}

// change is a version of a job, as it was committed.
type change struct {
	serial  int
	enabled bool
	// at is the time that its node gave it, and highestTime the latest that any node could believe at its commit.
	at, highestTime int64
}

func (j *simulatedJob) latest() change { return j.changes[len(j.changes)-1] }

func (w *world) drawHandler() string {
	if len(w.workers) > 0 && w.chance(0.35) {
		return workerHandler
	}
	return nodeHandler
}

// createJobs makes the pools, some jobs and perhaps a workflow, before the first fault.
func (w *world) createJobs() {
	w.poolLimit = pick(w, 1, 2, 3)
	for _, name := range []string{checkedPool, sparePool} {
		w.insist("creates a pool", func(ctx context.Context, n *node) error {
			pool, err := n.CreatePool(ctx, scheduler.PoolDefinition{Name: name, Limit: w.poolLimit})
			w.pools = append(w.pools, pool)
			return err
		})
	}
	for range pick(w, 2, 4, 6) {
		w.createJob(&simulatedJob{})
	}
	if w.chance(0.6) {
		steps := []*simulatedJob{w.createJob(&simulatedJob{isRoot: true})}
		for range pick(w, 1, 2, 4) {
			upstream := []*simulatedJob{pick(w, steps...)}
			if second := pick(w, steps...); second != upstream[0] {
				upstream = append(upstream, second)
			}
			condition := pick(w, schedule.Succeeded, schedule.Succeeded, schedule.Finished, schedule.Failed)
			steps = append(steps, w.createJob(&simulatedJob{upstream: upstream, condition: condition}))
		}
	}
	for _, j := range w.jobs {
		w.insist("enables "+j.name, func(ctx context.Context, n *node) error { return errorOf(n.EnableJob(ctx, j.id)) })
	}
}

func (w *world) createJob(j *simulatedJob) *simulatedJob {
	j.name, j.handler = fmt.Sprint("job-", len(w.jobs)), w.drawHandler()
	j.mayOverlap, j.inCheckedPool = w.chance(0.3), w.chance(0.3)
	if w.chance(0.2) {
		j.fanOut = pick(w, scheduler.FanOut{Shards: 3}, scheduler.FanOut{Items: []string{"a", "b", "c", "d"}, Parallel: 2}, scheduler.FanOut{Everywhere: true})
	}
	w.jobs = append(w.jobs, j)
	w.insist("creates "+j.name, func(ctx context.Context, n *node) error {
		created, err := n.CreateJob(ctx, w.drawDefinition(j, n))
		j.id = created.ID
		return err
	})
	return j
}

// drawDefinition draws each policy of a job. The description holds the definition's serial number.
func (w *world) drawDefinition(j *simulatedJob, n *node) scheduler.Definition {
	d, serial := scheduler.NewDefinition(), len(w.definitions)
	d.Name, d.Description, d.Handler, d.FanOut = j.name, strconv.Itoa(serial), j.handler, j.fanOut
	d.Params, d.Schedule = w.drawParams(serial), w.drawSchedule(j, n)
	d.Overlap, d.MaxWaiting = pick(w, scheduler.Forbid, scheduler.Queue, scheduler.Replace), pick(w, 1, mostWaiting)
	d.Misfire, d.LateLimit = pick(w, scheduler.Skip, scheduler.FireOnce, scheduler.FireAll), pick(w, 0, 8*time.Second)
	d.MaxRetries, d.RetryInterval, d.Backoff = pick(w, 0, mostRetries), time.Second, pick(w, scheduler.Fixed, scheduler.Exponential)
	d.Takeover, d.Timeout = w.chance(0.8), pick(w, 0, 0, 0, 2*time.Second)
	d.Jitter, d.ExpectedDuration, d.Deadline = pick(w, 0, 0, 0, 500*time.Millisecond), pick(w, 0, 0, time.Second), pick(w, 0, 0, 0, time.Minute)
	d.Pool = pick(w, "", "", "", sparePool)
	if j.inCheckedPool {
		d.Pool = checkedPool
	}
	if j.mayOverlap && d.Schedule.Kind != schedule.Delay && w.chance(0.7) {
		d.Overlap, d.MaxRetries = scheduler.Allow, 0
	}
	if j.handler == nodeHandler && w.chance(0.15) {
		d.Labels = pinnedLabels
	}
	w.definitions = append(w.definitions, d)
	w.trace(j.name, fmt.Sprintf("definition %+v", d))
	return d
}

func (w *world) drawParams(serial int) params.Values {
	longest := pick(w, 100*time.Millisecond, time.Second, 4*time.Second, 45*time.Second)
	return params.Values{"serial": serial, "longest": longest.String()}
}

func (w *world) drawSchedule(j *simulatedJob, n *node) schedule.Spec {
	if j.upstream != nil {
		var refs []schedule.JobRef
		for _, before := range j.upstream {
			refs = append(refs, schedule.JobRef{ID: int64(before.id)})
		}
		return schedule.Spec{Kind: schedule.After, Jobs: schedule.ListJobs(refs...), When: j.condition}
	}
	if len(j.changes) > 0 && w.chance(0.5) {
		return w.definitions[j.latest().serial].Schedule
	}
	every := pick(w, time.Second, 2*time.Second, 3*time.Second, 5*time.Second)
	switch kind := pick(w, schedule.Cron, schedule.Cron, schedule.Cron, schedule.Rate, schedule.Rate, schedule.Delay, schedule.Delay, schedule.Once); kind {
	case schedule.Cron:
		return schedule.Spec{Kind: kind, Cron: fmt.Sprintf(cronFormat, every/time.Second)}
	case schedule.Once:
		return schedule.Spec{Kind: kind, At: n.Now().Add(5*time.Second + every).Truncate(time.Second)}
	default:
		return schedule.Spec{Kind: kind, Every: every}
	}
}

const cronFormat = "*/%d * * * * *"

// noteChanges follows each commit, since whoever asked for a change to a job may never hear that it was stored.
func (w *world) noteChanges() {
	const changed = "SELECT revision, name, description, enabled AND deleted_in = 0, updated_at FROM belfry_jobs WHERE revision > ? ORDER BY revision"
	for _, row := range w.database.committed().mustRun(changed, w.jobRevision) {
		w.jobRevision = row[0].(int64)
		for _, j := range w.jobs {
			if j.name == row[1] {
				stored := change{must(strconv.Atoi(row[2].(string))), row[3] == int64(1), row[4].(int64), w.highestTime().UnixMilli()}
				j.changes = append(j.changes, stored)
				w.trace(j.name, fmt.Sprintf("is stored as %+v", stored))
			}
		}
	}
}
