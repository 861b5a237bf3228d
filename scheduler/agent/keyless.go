package agent

import (
	"context"
	"time"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/params"
)

const keyNeedTimeout = 2 * time.Second

// keyNeed tells a node with no secret key which jobs to leave to others: those whose agent has an API key.
func keyNeed(st *stores.Stores) func(params.Values) bool {
	agents := store.New(st.ForEngine())
	return func(values params.Values) bool {
		ctx, cancel := context.WithTimeout(context.Background(), keyNeedTimeout)
		defer cancel()
		name, _ := values[Param].(string)
		agent, err := agents.Session(ctx).AgentNamed(name)
		// A node that cannot tell leaves the job too. It asks again about refused jobs by itself.
		return err != nil || agent != nil && agent.APIKey != ""
	}
}

// reconsiderJobs tells the nodes that an agent's jobs have come to need the secret key, or ceased to.
func reconsiderJobs(a scheduler.Amendment, row store.Agent) error {
	ids, err := jobsOf(a.Session, row)
	if err != nil {
		return err
	}
	return a.Reconsider(ids...)
}
