package running

import (
	"errors"

	"github.com/belfry/belfry/scheduler/internal/queue"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file is how taking differs for a handler that only workers have: the room is that of their polls, and not the node's slots.

// isForWorkers reports whether only workers can run what waits in a line.
func (r *Runner) isForWorkers(line store.Line) bool {
	return r.Catalog.Workers.View().Knows(line.Ability())
}

// roomFor is how many of a line's executions could begin now.
func (r *Runner) roomFor(line store.Line) int {
	if r.isForWorkers(line) {
		return r.Desk.polls.room(&line)
	}
	return r.attempts.openTo(line)
}

// mostTasksOf is how many tasks a worker may run at once. It keeps slots for jobs only if it has a job to serve.
func (d *Desk) mostTasksOf(worker roster.Worker) int {
	if d.Catalog.HasJobsFor(worker.Kind) {
		return shareOfTasks(worker.Concurrency)
	}
	return worker.Concurrency
}

// tryBeginForWorker begins an attempt for a worker that is waiting in a poll here. The node holds it until it is passed on.
func (l *Launch) tryBeginForWorker(gate *queue.Gate, work *store.Work, rules store.Rules) bool {
	r, a := l.runner, newAttempt(work)
	a.suspect = false // It cannot harm the node.
	if !r.attempts.addWithoutSlot(a) {
		return false
	}
	a.poll = r.Desk.tryPromise(work, rules)
	if a.poll == nil {
		r.attempts.remove(a)
		return false
	}
	gate.Begin(work, r.Cluster.ID, a.poll.worker.Name)
	a.hold = work.Hold()
	l.added = append(l.added, a)
	return true
}

var errNoWorkers = errors.New("no worker that takes work has the job's handler and labels")

// workersFor lists the workers that each get a part of an execution that runs everywhere. Other parts are
// dealt to nobody, since workers ask for work when they have room.
func (r *Runner) workersFor(session *store.Session, work *store.Work, rules store.Rules) (nodes []store.Node, err error) {
	if !rules.FanOut.Everywhere {
		// The rules of a resumed execution no longer say that it runs everywhere, but its parts do.
		earlier, err := session.PartsOf(store.PartQuery{ExecutionID: work.ExecutionID, Limit: 1})
		if len(earlier) == 0 || earlier[0].Part.Pin == "" {
			return nil, err
		}
	}
	view, err := r.Catalog.Workers.Read(session, r.clock.Millis())
	if err != nil {
		return nil, err
	}
	for _, worker := range view.With(work.Need, rules.Labels) {
		if worker.TakesWorkAt(view.At) {
			nodes = append(nodes, store.Node{ID: worker.ID, Name: worker.Name})
		}
	}
	return nodes, nil
}
