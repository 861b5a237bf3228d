package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/label"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/internal/roster"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/templated"
)

const (
	defaultPollWait = 20 * time.Second
	// LongestPoll is the most time that a poll waits for work.
	LongestPoll = time.Minute

	mostWorkersOfToken  = 10_000
	mostHandlerVersions = 10_000
	mostFormerKeys      = 20
	handlerTextLimit    = 1000
	// lastLineNumber leaves room for the arithmetic on cursors.
	lastLineNumber = 1 << 53
)

// WorkerToken is the API token behind a worker's call.
type WorkerToken struct {
	ID       int64
	MayServe func(key string) bool
	// StillAllowed asks again whether the token may connect workers, since a poll can outlast it.
	StillAllowed func() error
}

// RegisterWorker takes a worker in, and makes its handlers known.
func (s *Scheduler) RegisterWorker(ctx context.Context, token WorkerToken, given protocol.Registration) (protocol.Welcome, error) {
	if err := s.writable(); err != nil {
		return protocol.Welcome{}, err
	}
	worker, versions, err := checkRegistration(given)
	if err != nil {
		return protocol.Welcome{}, err
	}
	if err := s.refuseKeys(ctx, token, versions); err != nil {
		return protocol.Welcome{}, err
	}
	if err := s.node.Runner.Desk.Sync(); err != nil {
		return protocol.Welcome{}, err
	}
	view, now := s.node.Catalog.Workers.View(), s.clock.Millis()
	worker.WorkerState = store.WorkerState{ID: store.NewWorkerID(), UpSince: now, HeardAt: now, AliveUntil: now + s.config.Lease.Milliseconds()}
	worker.TokenID, worker.StartedAt = token.ID, now
	welcome := protocol.Welcome{ID: worker.ID, Lease: duration.Format(s.config.Lease)}
	rows := make([]store.WorkerHandler, len(versions))
	for i, version := range versions {
		earlier, known := view.Times[version.Digest]
		if !known && len(view.Times) >= mostHandlerVersions {
			return protocol.Welcome{}, problem.New(problem.TooMany, "workers have announced %d versions of handlers, which is the limit", mostHandlerVersions)
		}
		rows[i] = store.WorkerHandler{Digest: version.Digest, Announcement: version.Announcement, ServedSince: now, AnnouncedAt: now}
		if view.IsLive(version.Digest) {
			rows[i].ServedSince = earlier.ServedSince
		}
		if view.Differs(version) && view.IsLive(view.Handlers[version.Key].Digest) {
			welcome.Warnings = append(welcome.Warnings, fmt.Sprintf("other workers have a different params_schema for %s. "+
				"Jobs are checked against theirs until they have all gone, and each attempt goes to a worker whose schema accepts its params", version.Key))
		}
	}
	err = s.store.Transact(ctx, func(session *store.Session) error {
		count, err := session.CountWorkersOf(token.ID)
		if err != nil {
			return err
		}
		if count >= mostWorkersOfToken {
			return problem.New(problem.TooMany, "this token has %d workers that are running or lately gone, which is the limit", count)
		}
		if err := session.SaveWorkerHandlers(rows); err != nil {
			return err
		}
		return session.AddWorker(&worker)
	})
	if err != nil {
		return protocol.Welcome{}, err
	}
	s.node.Cluster.Notices.Workers.Send(ctx)
	return welcome, s.node.Runner.Desk.Sync()
}

func checkRegistration(given protocol.Registration) (worker store.Worker, versions []*roster.Version, err error) {
	var wrong problem.Fields
	worker.Name, worker.Concurrency = typed.Name(&wrong, "name", given.Name), cmp.Or(given.Concurrency, 1)
	worker.Labels, err = label.Set(given.Labels).Tidy()
	wrong.Nest("labels", err)
	if worker.Concurrency < 1 || worker.Concurrency > protocol.MostConcurrent {
		wrong.Add("concurrency", "must be from %d to %d", 1, protocol.MostConcurrent)
	}
	if len(given.Handlers) == 0 || len(given.Handlers) > protocol.MostHandlers {
		wrong.Add("handlers", "must list from 1 to %d handlers", protocol.MostHandlers)
		return worker, nil, wrong.Err()
	}
	announced := map[string]bool{}
	for i, handler := range given.Handlers {
		place := fmt.Sprintf("handlers[%d]", i)
		typed.Text(&wrong, place+".description", handler.Description, handlerTextLimit)
		if len(handler.Formerly) > mostFormerKeys {
			wrong.Add(place+".formerly", "must have at most %s entries", fmt.Sprint(mostFormerKeys))
			continue
		}
		for _, key := range handler.Keys() {
			if !registry.IsKey(key) {
				wrong.Add(place+".key", "%.130q must be 1 to 128 letters, digits, dots, dashes and underscores", key)
			} else if announced[key] {
				wrong.Add(place+".key", "%q is announced twice", key)
			}
			announced[key] = true
		}
		version, err := roster.NewVersion(handler)
		wrong.Nest(place+".params_schema", err)
		if err == nil {
			versions, worker.Handlers = append(versions, version), append(worker.Handlers, version.Digest)
		}
	}
	slices.Sort(worker.Handlers)
	return worker, versions, wrong.Err()
}

// refuseKeys keeps a worker from the keys that its token or a node rules out. Their jobs' secrets are not its to have.
func (s *Scheduler) refuseKeys(ctx context.Context, token WorkerToken, versions []*roster.Version) error {
	members, err := s.members(ctx)
	if err != nil {
		return err
	}
	for _, version := range versions {
		for _, key := range version.Keys() {
			_, own := s.registry.Handler(key)
			switch {
			case !token.MayServe(key):
				return problem.New(problem.Forbidden, "this token may not serve the handler %q", key)
			case own || anyCan(members, key) || templated.FillsItself(key):
				return problem.New(problem.Conflict, "nodes have the handler %q, so no worker can serve it", key)
			}
		}
	}
	return nil
}

func (s *Scheduler) recognize(token WorkerToken, id string) (roster.Worker, error) {
	if err := s.writable(); err != nil {
		return roster.Worker{}, err
	}
	return s.node.Runner.Desk.Recognize(id, token.ID)
}

// Poll gives a worker attempts, as soon as there are any.
func (s *Scheduler) Poll(ctx context.Context, token WorkerToken, id string, poll protocol.Poll) (protocol.Assignments, error) {
	worker, err := s.recognize(token, id)
	if err != nil {
		return protocol.Assignments{}, err
	}
	wait, most := defaultPollWait, 1
	if poll.Max != nil {
		most = min(*poll.Max, protocol.MostItems)
	}
	if poll.Wait != "" {
		var wrong problem.Fields
		wait, err = duration.Parse(poll.Wait)
		wrong.Nest("wait", err)
		if err != nil {
			return protocol.Assignments{}, wrong.Err()
		}
	}
	items, err := s.node.Runner.Desk.Poll(ctx, worker, most, min(wait, LongestPoll), token.StillAllowed)
	return protocol.Assignments{Items: append([]protocol.Assignment{}, items...)}, err
}

// Heartbeat renews the leases of a worker's attempts, stores their lines and progress, and tells which are to stop.
func (s *Scheduler) Heartbeat(ctx context.Context, token WorkerToken, id string, heartbeat protocol.Heartbeat) (protocol.Orders, error) {
	worker, err := s.recognize(token, id)
	if err = cmp.Or(err, checkReports(heartbeat.Attempts...)); err != nil {
		return protocol.Orders{}, err
	}
	return s.node.Runner.Desk.Heartbeat(ctx, worker, heartbeat.Attempts)
}

// Finish stores how a worker's attempt ended.
func (s *Scheduler) Finish(ctx context.Context, token WorkerToken, id string, finish protocol.Finish) error {
	worker, err := s.recognize(token, id)
	if err = cmp.Or(err, checkReports(finish.AttemptReport)); err != nil {
		return err
	}
	return s.node.Runner.Desk.Finish(ctx, worker, finish)
}

func checkReports(reports ...protocol.AttemptReport) error {
	lines := 0
	for _, report := range reports {
		lines += len(report.Lines)
		if slices.ContainsFunc(report.Lines, func(line protocol.WorkerLine) bool { return line.Number < 1 || line.Number > lastLineNumber }) {
			return problem.InField(problem.Invalid, "lines", "must be numbered from 1")
		}
	}
	if lines > protocol.MostLines || len(reports) > protocol.MostConcurrent {
		return problem.New(problem.TooLarge, "one call can carry at most %d lines and %d attempts: send the rest in the next", protocol.MostLines, protocol.MostConcurrent)
	}
	return nil
}

// DismissWorker takes a worker's goodbye. Any attempt that it still has is taken over at once.
func (s *Scheduler) DismissWorker(ctx context.Context, token WorkerToken, id string) error {
	if _, err := s.recognize(token, id); err != nil {
		return err
	}
	if err := s.store.Transact(ctx, func(session *store.Session) error { return session.StopWorker(id, s.clock.Millis()) }); err != nil {
		return err
	}
	s.node.Cluster.Notices.Workers.Send(ctx)
	return s.node.Runner.Desk.Sync()
}
