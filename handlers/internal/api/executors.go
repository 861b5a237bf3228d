package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler/executor"
)

// Executor is one of xxl-job's executors.
type Executor struct {
	App          string   `json:"app"`
	Address      string   `json:"address"`
	State        string   `json:"state" enum:"up,lost"`
	Running      int      `json:"running"`
	Handlers     []string `json:"handlers" doc:"Those that it has accepted runs of. An executor never lists its handlers."`
	RegisteredAt Time     `json:"registered_at"`
	SeenAt       Time     `json:"seen_at"`
}

func presentExecutor(e executor.Executor) Executor {
	state := "lost"
	if e.Live {
		state = "up"
	}
	return Executor{
		App: e.App, Address: e.Address, State: state, Running: e.Running, Handlers: append([]string{}, e.Handlers...),
		RegisteredAt: Time{e.RegisteredAt}, SeenAt: Time{e.SeenAt},
	}
}

func (s *server) executorOperations() {
	serve(s, operation{"listExecutors", "GET /executors", "List xxl-job's executors", rbac.JobList, http.StatusOK}, s.listExecutors)
}

func (s *server) listExecutors(ctx context.Context, in Paging) (List[Executor], error) {
	all, err := s.Executors.Executors(ctx)
	if err != nil {
		return List[Executor]{}, err
	}
	executors, err := pageOf(all, in)
	return listOf(executors, presentExecutor), err
}
