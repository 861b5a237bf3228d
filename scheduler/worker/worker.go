// Package worker is the other end of the workers' protocol. It runs a program's handlers, unchanged, for
// nodes that it reaches only over HTTP.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/duration"
	"github.com/belfry/belfry/internal/base/faultlog"
	"github.com/belfry/belfry/internal/base/outbound"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/internal/loop"
	"github.com/belfry/belfry/scheduler/internal/registry"
	"github.com/belfry/belfry/scheduler/job"
)

const (
	pollWait    = 20 * time.Second
	callTimeout = 10 * time.Second
	// handOverTime is how long cancelled handlers get to return, and their endings to be sent.
	handOverTime = 3 * time.Second
)

// Config is one worker's settings.
type Config struct {
	Servers     []string // The addresses of nodes, or of a proxy in front of them.
	Token       string
	Name        string // The host's by default.
	Labels      map[string]string
	Concurrency int
	Grace       time.Duration // How long running work gets to finish at shutdown.
	// StopWhenCutOff cancels the handlers when no node has answered for most of a lease. Without it they
	// carry on, since the worker cannot tell being cut off from an outage of all nodes.
	StopWhenCutOff bool
	Network        outbound.Network
	Log            *slog.Logger
	// Transport carries the calls to the nodes in place of the network, if it is set.
	Transport http.RoundTripper
}

// session is one registration.
type session struct {
	id    string
	lease time.Duration
}

type worker struct {
	Config
	client       *client
	handlers     *registry.Registry
	registration protocol.Registration

	registering sync.Mutex
	session     atomic.Pointer[session]
	life        context.Context // It outlasts the grace time, and ends early if the token does.
	die         context.CancelCauseFunc
	slotFreed   loop.Signal
	beatSoon    loop.Signal
	running     sync.WaitGroup

	mu       sync.Mutex
	attempts map[string]*attempt
	// beatUntil is how long heartbeats go on with no attempt to name. After a poll that may have lost
	// its answer, they show the nodes that its attempts never arrived.
	beatUntil      time.Time
	forbiddenSince time.Time
}

// Run serves the handlers until ctx ends, and then finishes or hands over what is running. It returns
// an error if the worker is refused, at its start or later.
func Run(ctx context.Context, cfg Config, definitions ...job.Definition) error {
	w, err := newWorker(cfg, definitions)
	if err != nil {
		return err
	}
	defer w.client.http.CloseIdleConnections()
	w.life, w.die = context.WithCancelCause(context.WithoutCancel(ctx))
	defer w.die(nil)
	taking, stopTaking := context.WithCancel(ctx)
	defer stopTaking()
	defer context.AfterFunc(w.life, stopTaking)()

	if err := w.register(taking, nil); err != nil || w.session.Load() == nil {
		return err
	}
	beats := loop.NewGroup(w.life)
	beats.Start(w.beat)
	defer beats.Stop()
	w.takeWork(taking)
	return w.leave()
}

func newWorker(cfg Config, definitions []job.Definition) (*worker, error) {
	host, _ := os.Hostname() // A nameless host gets the fallback.
	cfg.Name, cfg.Log = cmp.Or(cfg.Name, host, "worker"), faultlog.Wrap(cmp.Or(cfg.Log, slog.Default()))
	w := &worker{Config: cfg, attempts: map[string]*attempt{}, slotFreed: loop.NewSignal(), beatSoon: loop.NewSignal()}
	var err error
	if w.client, err = newClient(cfg.Servers, cfg.Token, cfg.Network, cfg.Concurrency+2); err != nil {
		return nil, err
	}
	if cfg.Transport != nil {
		w.client.http.Transport = cfg.Transport
	}
	if w.handlers, err = registry.New(definitions...); err != nil {
		return nil, err
	}
	if len(w.handlers.Handlers()) == 0 {
		return nil, errors.New("this worker has nothing to run: declare commands in the file that --config names")
	}
	if declared := len(w.handlers.SystemJobs()); declared > 0 {
		cfg.Log.Warn("a worker declares no system jobs: it serves their handlers, for jobs that are made in the portal", "system_jobs", declared)
	}
	w.registration = protocol.Registration{Name: cfg.Name, Labels: cfg.Labels, Concurrency: cfg.Concurrency}
	for _, handler := range w.handlers.Handlers() {
		schema, err := handler.Params.Announcement()
		if err != nil {
			return nil, err
		}
		w.registration.Handlers = append(w.registration.Handlers, protocol.Announcement{
			Key: handler.Key, Description: handler.Description, ParamsSchema: schema, Formerly: handler.Formerly, Markdown: handler.Markdown,
		})
	}
	return w, nil
}

// register replaces a registration that the nodes have forgotten, or makes the first. It waits for a
// node to answer, and gives up when ctx ends or each server has refused it.
func (w *worker) register(ctx context.Context, forgotten *session) error {
	w.registering.Lock()
	defer w.registering.Unlock()
	for refusals := 0; w.session.Load() == forgotten && ctx.Err() == nil; {
		var welcome protocol.Welcome
		err := w.client.call(ctx, callTimeout, http.MethodPost, "", w.registration, &welcome)
		if err == nil {
			return w.begin(welcome)
		}
		// At the start even a proxy's refusal counts, since it is most likely a wrong address.
		refused, answered := errors.AsType[*refusal](err)
		if answered && (refused.fromNode || forgotten == nil) && refused.status < http.StatusInternalServerError && refused.status != http.StatusTooManyRequests {
			refusals++
			if refusals > len(w.Servers) {
				return fmt.Errorf("the worker could not register: %w", err)
			}
			continue
		}
		w.report(ctx, "registering", err)
		w.pause(ctx)
	}
	return nil
}

func (w *worker) begin(welcome protocol.Welcome) error {
	lease, err := duration.Parse(welcome.Lease)
	if err != nil || lease <= 0 {
		return errors.New("--server: the answer is not that of a Belfry node")
	}
	w.session.Store(&session{id: welcome.ID, lease: lease})
	w.Log.Info("registered", "name", w.Name, "id", welcome.ID, "handlers", len(w.registration.Handlers))
	for _, warning := range welcome.Warnings {
		w.Log.Warn(warning)
	}
	return nil
}

// call makes a call of a registered worker. A token that has stopped working ends the worker, since its attempts will be taken over.
func (w *worker) call(ctx context.Context, s *session, timeout time.Duration, name string, request, answer any) error {
	err := w.client.call(ctx, timeout, http.MethodPost, "/"+s.id+"/"+name, request, answer)
	status := statusOf(err)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case status != http.StatusForbidden && status != http.StatusUnauthorized:
		w.forbiddenSince = time.Time{}
	case status == http.StatusForbidden && w.forbiddenSince.IsZero(): // It may only have met a read-only node.
		w.forbiddenSince = time.Now()
	case status == http.StatusUnauthorized || time.Since(w.forbiddenSince) > s.lease*4/5:
		w.die(fmt.Errorf("the worker is no longer let in: %w", err))
	}
	return err
}

func (w *worker) takeWork(ctx context.Context) {
	for ctx.Err() == nil {
		free := w.Concurrency - len(w.current())
		if free < 1 {
			select {
			case <-w.slotFreed:
			case <-ctx.Done():
			}
			continue
		}
		var given protocol.Assignments
		s := w.session.Load()
		err := w.call(ctx, s, pollWait+callTimeout, "poll", protocol.Poll{Wait: duration.Format(pollWait), Max: &free}, &given)
		switch {
		case err == nil:
			for _, assignment := range given.Items {
				w.start(s, assignment)
			}
		case statusOf(err) == http.StatusNotFound:
			if err := w.register(ctx, s); err != nil {
				w.die(err)
				return
			}
			w.pause(ctx)
		default:
			w.mu.Lock()
			w.beatUntil = time.Now().Add(s.lease)
			w.mu.Unlock()
			w.report(ctx, "polling", err)
			w.pause(ctx)
		}
	}
}

// leave lets running work finish, hands the rest over, and says goodbye.
func (w *worker) leave() error {
	idle := make(chan struct{})
	go func() {
		w.running.Wait()
		close(idle)
	}()
	cause := job.ErrShutdown
	select {
	case <-idle:
	case <-time.After(w.Grace):
	case <-w.life.Done():
		cause = job.ErrLeaseLost
	}
	patience := handOverTime
	for _, a := range w.current() {
		a.stop(cause)
		patience = max(patience, a.process.Grace()+time.Second)
	}
	select {
	case <-idle:
	case <-time.After(patience):
		// With no goodbye the leases are left to lapse, since a job's lock must outlast a handler that is still running.
		w.Log.Warn("leaving attempts that could not be handed over: they are taken over when their leases end", "attempts", len(w.current()))
		return context.Cause(w.life)
	}
	if w.life.Err() == nil {
		w.report(w.life, "saying goodbye", w.client.call(w.life, time.Second, http.MethodDelete, "/"+w.session.Load().id, nil, nil))
	}
	return context.Cause(w.life)
}

func (w *worker) current() []*attempt {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.attempts))
}

// pause waits before the next try. Its length varies, so that a thousand workers do not come back at once.
func (w *worker) pause(ctx context.Context) {
	select {
	case <-time.After(200*time.Millisecond + rand.N(400*time.Millisecond)):
	case <-ctx.Done():
	}
}

// report logs a failed call. The logger drops repeats.
func (w *worker) report(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		w.Log.Warn(doing+" failed", "error", err)
	}
}
