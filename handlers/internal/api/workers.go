package api

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Worker is one process that runs handlers over HTTP, running or lately gone.
type Worker struct {
	ID          string           `json:"id" doc:"New at each start. The calls that drain a node take it too."`
	Name        string           `json:"name"`
	State       string           `json:"state" enum:"up,drained,lost,stopped"`
	Labels      scheduler.Labels `json:"labels"`
	Running     int              `json:"running"`
	Concurrency int              `json:"concurrency"`
	Handlers    []string         `json:"handlers"`
	Differs     []string         `json:"differs" doc:"The handlers for which its schema is not the one that jobs are checked against."`
	StartedAt   Time             `json:"started_at"`
	SeenAt      Time             `json:"seen_at"`
}

func presentWorker(w scheduler.Worker) Worker {
	return Worker{
		ID: w.ID, Name: w.Name, State: string(w.State), Labels: w.Labels, Running: w.Running, Concurrency: w.Concurrency,
		Handlers: append([]string{}, w.Handlers...), Differs: append([]string{}, w.Differs...), StartedAt: Time{w.StartedAt}, SeenAt: Time{w.SeenAt},
	}
}

type (
	registering struct{ Body protocol.Registration }
	polling     struct {
		ByID
		Body *protocol.Poll
	}
	beating struct {
		ByID
		Body *protocol.Heartbeat
	}
	finishing struct {
		ByID
		Body protocol.Finish
	}
)

func (s *server) workerOperations() {
	const connect = rbac.WorkerConnect
	serve(s, operation{"listWorkers", "GET /workers", "List workers", rbac.JobList, http.StatusOK}, s.listWorkers)
	serve(s, operation{"registerWorker", "POST /workers", "Register a worker and its handlers", connect, http.StatusCreated},
		func(ctx context.Context, in registering) (protocol.Welcome, error) {
			return s.Scheduler.RegisterWorker(ctx, s.workerToken(ctx), in.Body)
		})
	serve(s, operation{"pollWorker", "POST /workers/{id}/poll", "Wait for attempts", connect, http.StatusOK},
		func(ctx context.Context, in polling) (protocol.Assignments, error) {
			return s.Scheduler.Poll(ctx, s.workerToken(ctx), in.ID, orEmpty(in.Body))
		})
	serve(s, operation{"heartbeatWorker", "POST /workers/{id}/heartbeat", "Renew leases, send lines and progress, and hear of cancels", connect, http.StatusOK},
		func(ctx context.Context, in beating) (protocol.Orders, error) {
			return s.Scheduler.Heartbeat(ctx, s.workerToken(ctx), in.ID, orEmpty(in.Body))
		})
	serveEmpty(s, operation{"finishAttempt", "POST /workers/{id}/finish", "Say how an attempt ended", connect, http.StatusNoContent},
		func(ctx context.Context, in finishing) error {
			return s.Scheduler.Finish(ctx, s.workerToken(ctx), in.ID, in.Body)
		})
	serveEmpty(s, operation{"dismissWorker", "DELETE /workers/{id}", "Say that a worker has stopped", connect, http.StatusNoContent},
		func(ctx context.Context, in ByID) error {
			return s.Scheduler.DismissWorker(ctx, s.workerToken(ctx), in.ID)
		})
}

func orEmpty[T any](body *T) (value T) {
	if body != nil {
		value = *body
	}
	return value
}

func (s *server) listWorkers(ctx context.Context, in Paging) (List[Worker], error) {
	all, err := s.Scheduler.Workers(ctx)
	if err != nil {
		return List[Worker]{}, err
	}
	workers, err := pageOf(all, in)
	return listOf(workers, presentWorker), err
}

type bearerKey struct{}

func (s *server) workerToken(ctx context.Context) scheduler.WorkerToken {
	principal, admittedAt := ctx.Value(principalKey{}).(rbac.Principal), time.Now()
	return scheduler.WorkerToken{ID: principal.TokenID, MayServe: principal.Handlers.Allow, StillAllowed: func() error {
		const justAsked = 10 * time.Millisecond
		if time.Since(admittedAt) < justAsked {
			return nil
		}
		now, err := s.sharedPrincipal(ctx, ctx.Value(bearerKey{}).(string))
		if err != nil {
			return err
		}
		return web.Require(now, rbac.WorkerConnect)
	}}
}

// sharedPrincipal answers the calls that arrive during one look-up with that look-up. Workers make thousands a second with one token.
func (s *server) sharedPrincipal(ctx context.Context, token string) (rbac.Principal, error) {
	answer := s.lookups.DoChan(token, func() (any, error) {
		const patience = 5 * time.Second
		shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return s.Access.ByToken(shared, token)
	})
	select {
	case found := <-answer:
		return found.Val.(rbac.Principal), found.Err
	case <-ctx.Done():
		return rbac.Principal{}, ctx.Err()
	}
}

// IsPoll reports whether a request is a worker's long poll. Its path is without the base path.
func IsPoll(method, path string) bool {
	return method == http.MethodPost && strings.HasPrefix(path, "/api/v1/workers/") && strings.HasSuffix(path, "/poll")
}

// outlastWriteTimeout lets a poll be answered in a program's own server, whose WriteTimeout may be shorter than the wait.
func outlastWriteTimeout(c *gin.Context) {
	// A test's recorder has no deadlines.
	_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(scheduler.LongestPoll + bodyTimeout))
}
