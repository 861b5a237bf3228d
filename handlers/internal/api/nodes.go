package api

import (
	"context"
	"net/http"

	"github.com/belfry/belfry/rbac"
	"github.com/belfry/belfry/scheduler"
)

// Node is one process, running or lately gone.
type Node struct {
	ID          string           `json:"id" doc:"New at each start."`
	Name        string           `json:"name"`
	Version     string           `json:"version"`
	State       string           `json:"state" enum:"up,drained,read_only,leaving,lost,stopped"`
	Leader      bool             `json:"leader"`
	Self        bool             `json:"self" doc:"It is the node that answered."`
	Trouble     string           `json:"trouble" doc:"Why it cannot claim due times just now."`
	Running     int              `json:"running"`
	Waiting     int              `json:"waiting" doc:"Executions that are queued or between retries."`
	Concurrency int              `json:"concurrency"`
	Handlers    []string         `json:"handlers"`
	Labels      scheduler.Labels `json:"labels"`
	StartedAt   Time             `json:"started_at"`
	SeenAt      Time             `json:"seen_at"`
}

func presentNode(n scheduler.Node) Node {
	return Node{
		ID: n.ID, Name: n.Name, Version: n.Version, State: string(n.State), Leader: n.Leader, Self: n.Self,
		Trouble: string(n.Trouble), Running: n.Running, Waiting: n.Waiting, Concurrency: n.Concurrency,
		Handlers: append([]string{}, n.Handlers...), Labels: n.Labels, StartedAt: Time{n.StartedAt}, SeenAt: Time{n.SeenAt},
	}
}

func (s *server) nodeOperations() {
	serve(s, operation{"listNodes", "GET /nodes", "List nodes", rbac.JobList, http.StatusOK}, s.listNodes)
	serveEmpty(s, operation{"drainNode", "POST /nodes/{id}/drain", "Have a node take no new work", rbac.JobChangeStatus, http.StatusNoContent}, s.drain(true))
	serveEmpty(s, operation{"undrainNode", "POST /nodes/{id}/undrain", "Put a drained node back", rbac.JobChangeStatus, http.StatusNoContent}, s.drain(false))
}

func (s *server) listNodes(ctx context.Context, in Paging) (List[Node], error) {
	all, err := s.Scheduler.Nodes(ctx)
	if err != nil {
		return List[Node]{}, err
	}
	nodes, err := pageOf(all, in)
	return listOf(nodes, presentNode), err
}

func (s *server) drain(drained bool) func(context.Context, ByID) error {
	return func(ctx context.Context, in ByID) error { return s.Scheduler.DrainNode(ctx, in.ID, drained) }
}
