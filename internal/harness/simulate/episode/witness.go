package episode

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/belfry/belfry/scheduler/job"
)

// The keys of the one handler, as nodes and as workers have it.
const (
	nodeHandler   = "on.node"
	workerHandler = "on.worker"
)

// work is the params of every job and task.
type work struct {
	// Serial numbers the job's definition, or the task.
	Serial int `json:"serial"`
	// Longest is the most time that a call takes.
	Longest time.Duration `json:"longest"`
}

// call is one call of the handler, as the handler saw it. What history says is held to these.
type call struct {
	job.Run
	serial  int
	process *process
	began   time.Time
	// returned is zero if the call has not returned.
	returned  time.Time
	succeeded bool
}

func (c *call) executionID() int64 { return must(strconv.ParseInt(c.ExecutionID, 10, 64)) }

// period ends when the call returned or its process died.
func (c *call) period() period {
	switch {
	case !c.returned.IsZero():
		return period{c.began, c.returned}
	case c.process.isGone():
		return period{c.began, c.process.goneAt}
	}
	return period{c.began, time.Now()}
}

func (c *call) String() string {
	return fmt.Sprintf("attempt %d of %s (%s, due %s) on %s from %s to %s", c.Attempt, c.IdempotencyKey, c.JobName,
		clockTime(c.ScheduledAt), c.process.name, clockTime(c.began), clockTime(c.period().to))
}

func (p *process) handler(key string) job.Definition {
	return job.NewHandler(key, "", func(ctx context.Context, params work) error {
		p.awaitTurn()
		w := p.world
		c := &call{Run: *job.From(ctx), serial: params.Serial, process: p, began: time.Now()}
		w.calls = append(w.calls, c)
		w.trace(p.name, fmt.Sprint("calls attempt ", c.Attempt, " of ", c.IdempotencyKey, " ", c.JobName))
		if c.Trigger != job.TriggerManual && c.Trigger != job.TriggerTask && c.Trigger != job.TriggerAfter && c.ScheduledAt.After(w.highestTime()) {
			w.violate("%v began early", c)
		}
		err := w.behave(ctx, params)
		p.awaitTurn()
		c.returned, c.succeeded = time.Now(), err == nil && ctx.Err() == nil
		w.trace(p.name, fmt.Sprint("returns from ", c.IdempotencyKey, ": ", err, ", context: ", context.Cause(ctx)))
		return err
	})
}

var errHandler = errors.New("the handler failed")

// behave is what a call does. After the storm every call succeeds at once, so that whatever is left can end.
func (w *world) behave(ctx context.Context, params work) error {
	if w.storm.Err() != nil {
		return nil
	}
	if w.chance(0.1) {
		job.From(ctx).Log.Info("working")
	}
	if !sleep(ctx, w.between(params.Longest/4, params.Longest)) {
		// It takes a moment to stop, and may keep quiet about having been stopped.
		time.Sleep(w.between(time.Millisecond, time.Second))
		return pick(w, nil, ctx.Err())
	}
	if w.chance(0.2) {
		return pick(w, errHandler, errHandler, errHandler, job.Permanent(errHandler), job.Skip("no file"))
	}
	return nil
}
