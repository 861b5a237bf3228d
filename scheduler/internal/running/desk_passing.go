package running

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/runlog"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// passing is the attempts that are on their way to one poll.
type passing struct {
	worker roster.Worker
	offers []*offer
}

type offer struct {
	*attempt
	assignment protocol.Assignment
	row        store.WorkerAttempt
	passed     bool
}

// pass prepares attempts that this node holds, and makes them the worker's. Those that it does not return are ended or put back.
func (d *Desk) pass(ctx context.Context, worker roster.Worker, attempts []*attempt, stillAllowed func() error) ([]protocol.Assignment, error) {
	p := &passing{worker: worker}
	for _, a := range attempts {
		switch o, err := d.offer(a, worker); {
		case a.ctx.Err() != nil:
			d.putBack(a)
		case err != nil:
			d.conclude(a, store.Rules{}, neverCalled(err), nil)
		default:
			p.offers = append(p.offers, o)
		}
	}
	if len(p.offers) == 0 {
		return nil, nil
	}
	requests := d.requestsOfOffers(p.offers)
	err := cmp.Or(ctx.Err(), stillAllowed())
	if err == nil {
		err = d.passings.Do(p)
	}
	var assignments []protocol.Assignment
	for _, o := range p.offers {
		if err != nil || !o.passed {
			// If the commit went through unheard, this write is refused, and the attempt's lease runs out.
			d.putBack(o.attempt)
			continue
		}
		d.Meter.Started(o.work)
		o.assignment.Traceparent = d.Tracer.Pass(&o.work.Execution, requests[o.work.Execution.Origin()])
		if d.attempts.remove(o.attempt) {
			d.wakeForSlot()
		}
		assignments = append(assignments, o.assignment)
	}
	return assignments, err
}

// putBack undoes an attempt that no worker has seen.
func (d *Desk) putBack(a *attempt) {
	d.conclude(a, store.Rules{}, queue.Ending{Cause: job.ErrLeaseLost}, nil)
}

// offer gathers all that a worker is told of an attempt. Its error is one that trying again would not mend.
func (d *Desk) offer(a *attempt, worker roster.Worker) (*offer, error) {
	x, version := &a.work.Execution, worker.Kind.Handlers[a.work.Ability()]
	rules, rulesErr := d.Catalog.Rules(a.work.Policy)
	inheritance := d.inheritanceOf(a)
	zone, zoneErr := loadZone(cmp.Or(inheritance.Zone, rules.Zone))
	if err := cmp.Or(rulesErr, zoneErr); err != nil {
		return nil, err
	}
	due := time.UnixMilli(x.ScheduledAt)
	ready, err := d.prepare(a, due.In(zone), inheritance.Upstream)
	if err != nil {
		return nil, err
	}
	hidden := slices.Concat(ready.hidden, version.Params.Secrets(ready.values), d.Catalog.SealedTexts(a.work))
	values, err := version.Params.Resolve(ready.values, nil)
	if err != nil {
		return nil, fmt.Errorf("invalid params: %s", runlog.NewCleaner(hidden).Clean(err.Error(), queue.ErrorLimit))
	}
	o := &offer{attempt: a, row: store.WorkerAttempt{Hold: a.hold, Attempt: x.Attempt, GivenAt: d.clock.Millis()}}
	o.row.Owner = worker.ID
	if rules.Timeout > 0 {
		o.row.TimeoutAt = o.row.GivenAt + rules.Timeout
	}
	if o.row.Secrets, err = d.sealHidden(hidden); err != nil {
		return nil, err
	}
	run := &job.Run{ExecutionID: x.ID.String()}
	setPart(run, x)
	o.assignment = protocol.Assignment{
		Token: tokenOf(o.row.Key(), worker.ID), ExecutionID: run.ExecutionID, IdempotencyKey: run.IdempotencyKey, Attempt: x.Attempt,
		Handler: version.Key, Params: values, ScheduledAt: due.UTC().Format(protocol.TimeLayout), Zone: zone.String(),
		Item: run.Item, Shard: run.Shard, Shards: run.Shards, Upstream: make([]protocol.UpstreamResult, len(inheritance.Upstream)),
		JobID: x.JobID.String(), JobName: x.JobName, JobGroup: x.JobGroup, Trigger: string(x.Trigger), TimeoutMS: rules.Timeout,
	}
	if x.IsTask() {
		o.assignment.JobID, o.assignment.JobName = "", ""
	}
	for i, upstream := range inheritance.Upstream {
		o.assignment.Upstream[i] = protocol.UpstreamResult(upstream)
	}
	return o, nil
}

// sealHidden keeps an attempt's secrets as they were given, so that a named one stays out of the log after
// it has been changed. With no key, the only secrets are those in the stored params, which every reading hides.
func (d *Desk) sealHidden(hidden []string) (string, error) {
	if len(hidden) == 0 || d.Sealer.Ready() != nil {
		return "", nil
	}
	encoded, err := json.Marshal(slices.Compact(slices.Sorted(slices.Values(hidden))))
	if err != nil {
		return "", err
	}
	return d.Sealer.Seal(encoded)
}

func (d *Desk) storePassings(ctx context.Context, passings []*passing) error {
	var ids []string
	var keys []store.QueueKey
	for _, p := range passings {
		ids = append(ids, p.worker.ID)
		for _, o := range p.offers {
			keys = append(keys, o.hold.QueueKey)
		}
	}
	return d.Cluster.Transact(ctx, func(session *store.Session) error {
		// Under these locks a worker's load is exact, even if it polls several nodes at once.
		states, err := session.LockWorkers(ids...)
		if err != nil {
			return err
		}
		loads, err := session.WorkerLoads(ids, suspectLosses)
		if err != nil {
			return err
		}
		locked, err := session.LockQueueRows(keys)
		if err != nil {
			return err
		}
		held := make(map[store.Hold]*store.QueueRow, len(locked))
		for i := range locked {
			held[locked[i].Hold()] = &locked[i]
		}
		var rows []store.QueueRow
		var attempts []store.WorkerAttempt
		var retried []store.Execution
		for _, p := range passings {
			state, known := states[p.worker.ID]
			load, mostTasks := loads[p.worker.ID], d.mostTasksOf(p.worker)
			for _, o := range p.offers {
				row := held[o.hold]
				hasRoom := load.Attempts < p.worker.Concurrency && (load.Tasks < mostTasks || !o.work.HasTasks())
				o.passed = known && !state.Stopped && !state.Drained && hasRoom && row != nil && !row.Cancelled
				if !o.passed {
					continue
				}
				load.Attempts++
				if o.work.HasTasks() {
					load.Tasks++
				}
				row.Owner = p.worker.ID
				rows, attempts = append(rows, *row), append(attempts, o.row)
				if o.row.Attempt > 1 {
					retried = append(retried, store.Execution{ID: row.ExecutionID})
				}
			}
			loads[p.worker.ID] = load
		}
		if err := session.SaveQueueRows(rows); err != nil {
			return err
		}
		if err := session.AddWorkerAttempts(attempts, d.Lease); err != nil {
			return err
		}
		return session.SaveProgress(retried)
	})
}
