package scheduler

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/audit"
	"github.com/belfry/belfry/internal/base/phrase"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Worker is one process that runs handlers over HTTP, running or lately gone.
type Worker struct {
	ID, Name             string
	State                NodeState // One of up, drained, lost and stopped.
	Labels               Labels
	StartedAt, SeenAt    time.Time
	Running, Concurrency int
	Handlers             []string
	// Differs lists the handlers for which it has another schema than the one that the job form shows.
	Differs []string
}

// IsWorkerID tells a worker's id from a node's.
func IsWorkerID(id string) bool { return store.IsWorker(id) }

func (s *Scheduler) roster(session *store.Session) (*roster.View, error) {
	return s.node.Catalog.Workers.Read(session, s.clock.Millis())
}

// Workers lists the live workers and those that went in the last quarter of an hour, by name.
func (s *Scheduler) Workers(ctx context.Context) ([]Worker, error) {
	session := s.store.Session(ctx)
	view, err := s.roster(session)
	if err != nil {
		return nil, err
	}
	loads, err := session.WorkerLoads(slices.Collect(maps.Keys(view.Workers)), 0)
	keysOf, differsOf := map[*roster.Kind][]string{}, map[*roster.Kind][]string{}
	var workers []Worker
	for _, w := range slices.SortedFunc(maps.Values(view.Workers), roster.ByName) {
		if keysOf[w.Kind] == nil {
			keysOf[w.Kind] = w.Kind.Keys()
			differsOf[w.Kind] = slices.DeleteFunc(w.Kind.Keys(), func(key string) bool { return !view.Differs(w.Kind.Handlers[key]) })
		}
		seenAt := w.AliveUntil - s.config.Lease.Milliseconds()
		workers = append(workers, Worker{
			ID: w.ID, Name: w.Name, State: workerState(w.WorkerState, view.At), Labels: w.Labels,
			StartedAt: instant(w.StartedAt), SeenAt: instant(min(max(seenAt, w.HeardAt), view.At)),
			Running: loads[w.ID].Attempts, Concurrency: w.Concurrency, Handlers: keysOf[w.Kind], Differs: differsOf[w.Kind],
		})
	}
	return workers, err
}

func workerState(w store.WorkerState, now int64) NodeState {
	switch {
	case w.Stopped:
		return NodeStopped
	case !w.AliveAt(now):
		return NodeLost
	case w.Drained:
		return NodeDrained
	}
	return NodeUp
}

// drainWorker is DrainNode for a worker.
func (s *Scheduler) drainWorker(ctx context.Context, id string, drained bool) error {
	err := s.store.Transact(ctx, func(session *store.Session) error {
		workers, err := session.Workers(id)
		switch {
		case err != nil:
			return err
		case len(workers) == 0 || !workers[0].AliveAt(s.clock.Millis()):
			return problem.New(problem.NotFound, "there is no live worker %.40q", id)
		case workers[0].Drained == drained:
			return nil
		}
		entry := audit.Entry{Action: "node.undrain", SubjectKind: "node", SubjectID: id, Subject: workers[0].Name}
		if drained {
			entry.Action = "node.drain"
		}
		if err := session.SetWorkerDrained(id, drained, s.clock.Millis()); err != nil {
			return err
		}
		return session.Audit(ctx, entry)
	})
	if err == nil {
		s.node.Cluster.Notices.Workers.Send(ctx)
	}
	return err
}

// workersHandlers describes the handlers that only workers have, whether or not any of them is up.
func (s *Scheduler) workersHandlers(session *store.Session) (handlers []Handler, err error) {
	view, err := s.roster(session)
	if err != nil {
		return nil, err
	}
	for key, v := range view.Handlers {
		if key == v.Key {
			formerly := slices.DeleteFunc(slices.Clone(v.Formerly), func(former string) bool { return view.Handlers[former] != v })
			handlers = append(handlers, Handler{Key: key, Description: v.Description, Formerly: formerly, Params: v.Params, Markdown: v.Markdown, OnWorkers: true})
		}
	}
	return handlers, nil
}

// addWorkers counts each kind of live worker among the runners, as one that refuses the jobs whose labels it lacks.
func (s *Scheduler) addWorkers(session *store.Session, r *runners, labelled func(keys []string) ([]store.Job, error)) error {
	view, err := s.roster(session)
	if err != nil {
		return err
	}
	r.workers = view
	kinds := view.Kinds()
	if len(kinds) == 0 {
		return nil
	}
	for _, kind := range kinds {
		r.members = append(r.members, member{Node: kind, Alive: true})
	}
	rows, err := labelled(slices.Collect(maps.Keys(view.Handlers)))
	for _, row := range rows {
		rules, _ := row.Policy.Rules() // What can be read of a newer policy is good enough to show.
		for _, kind := range kinds {
			if kind.Can(row.Need()) && !rules.Labels.MetBy(kind.Labels) {
				r.refusals.Add(store.Refusal{JobID: row.ID, NodeID: kind.ID})
			}
		}
	}
	return err
}

// unmetByWorkers keeps the needs that no live worker meets.
func (s *Scheduler) unmetByWorkers(session *store.Session, needs []string) ([]string, error) {
	if len(needs) == 0 {
		return nil, nil
	}
	view, err := s.roster(session)
	if err != nil {
		return nil, err
	}
	kinds := view.Kinds()
	return slices.DeleteFunc(needs, func(need string) bool {
		return slices.ContainsFunc(kinds, func(kind store.Node) bool { return kind.Can(need) })
	}), nil
}

// ForWorker is the wait for a worker: for one to be up, or to have room.
const ForWorker WaitCause = "worker"

// forWorker leaves to the pool an execution that has one, as long as some worker could run it.
func (w waiter) forWorker() (*Wait, error) {
	view, err := w.roster(w.session)
	if err != nil || !view.Knows(w.work.Ability()) {
		return nil, err
	}
	rules, _ := w.work.Policy.Rules()
	switch pin := w.work.Pin(); {
	case pin != "" && !view.Workers[pin].TakesWorkAt(view.At):
		return &Wait{Cause: ForWorker, What: phrase.New("the worker %s to take work", w.work.Execution.Part.Item)}, nil
	case !view.Serves(w.work.Ability(), rules.Labels):
		return &Wait{Cause: ForWorker, What: phrase.New("a worker: none that takes work has its handler and labels")}, nil
	case w.work.Pool != "":
		return nil, nil
	}
	return &Wait{Cause: ForWorker, What: phrase.New("a worker to have room for it")}, nil
}

// forgetWorkersHandlers deletes the versions of handlers that nobody has announced since a time and no
// remembered worker has. A handler's last version stays for as long as a job or an unfinished task names it.
func (s *Scheduler) forgetWorkersHandlers(ctx context.Context, before int64) error {
	session := s.store.Session(ctx)
	view, err := s.roster(session)
	if err != nil || len(view.Times) == 0 {
		return err
	}
	uses, err := s.HandlerUses(ctx)
	if err != nil {
		return err
	}
	taskLines, err := session.TaskLineFronts()
	if err != nil {
		return err
	}
	for line := range taskLines {
		uses[line.Need]++
	}
	kept, current := map[string]bool{}, map[string]bool{}
	for _, worker := range view.Workers {
		for _, version := range worker.Kind.Handlers {
			kept[version.Digest] = true
		}
	}
	for key, version := range view.Handlers {
		current[version.Digest] = true
		kept[version.Digest] = cmp.Or(kept[version.Digest], uses[key] > 0)
	}
	var unused, superseded []string
	for digest := range view.Times {
		switch {
		case kept[digest]:
		case current[digest]:
			unused = append(unused, digest)
		default:
			superseded = append(superseded, digest)
		}
	}
	if err := session.ForgetWorkerHandlers(superseded, s.Now().Add(-time.Hour).UnixMilli()); err != nil {
		return err
	}
	return session.ForgetWorkerHandlers(unused, before)
}
