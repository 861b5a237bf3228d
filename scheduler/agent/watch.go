package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/internal/base/typed"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// watchInterval is how long a call that is under way may outlast its agent. Any node may have made the change.
const watchInterval = time.Second

// checkStanding fails once an attempt that began with an agent may no longer act for it. While the
// database does not answer it waits, since a short outage should neither end a run nor let one go on unchecked.
func (s *Service) checkStanding(ctx context.Context, began *store.Agent) error {
	for {
		now, err := s.store.Session(ctx).AgentStanding(began.ID)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			return compareStanding(began, now)
		}
		if !problem.Is(err, problem.Unavailable) {
			return err
		}
		if err := pause(ctx, watchInterval); err != nil {
			return err
		}
	}
}

func compareStanding(began, now *store.Agent) error {
	switch {
	case now == nil:
		return job.Permanent(fmt.Errorf("the agent %q was deleted while it ran", began.Name))
	case !now.Enabled:
		return job.Permanent(fmt.Errorf("the agent %q was disabled while it ran", began.Name))
	case now.APIKey != began.APIKey || now.BaseURL != began.BaseURL:
		return errors.New("the agent's API key or base URL was changed while it ran")
	case slices.ContainsFunc(began.Tools, func(key string) bool { return !slices.Contains(now.Tools, key) }):
		return errors.New("a tool was taken from the agent while it ran")
	}
	return nil
}

// whileStanding runs work, and ends its context if the agent loses its standing meanwhile.
func (s *Service) whileStanding(ctx context.Context, agent *store.Agent, work func(context.Context) error) error {
	watched, stop := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for pause(watched, watchInterval) == nil {
			if err := s.checkStanding(watched, agent); err != nil {
				stop(err)
			}
		}
	}()
	defer func() {
		stop(nil)
		<-done
	}()
	err := work(watched)
	if err != nil && watched.Err() != nil && ctx.Err() == nil {
		return context.Cause(watched) // A tool that was interrupted does not know why.
	}
	return err
}

// Use is what depends on an agent.
type Use struct {
	Jobs int64 // Bound to it.
	// Running also counts runs with one-off params, and those of jobs that have since been unbound.
	Running int
}

// Uses says what depends on each of the agents.
func (s *Service) Uses(ctx context.Context, agents ...Agent) (map[scheduler.ID]Use, error) {
	rows, err := s.store.Session(ctx).RunningParams(HandlerKey)
	if err != nil {
		return nil, err
	}
	running := map[string]int{}
	for _, row := range rows {
		var p promptParams
		if json.Unmarshal([]byte(row), &p) == nil {
			running[typed.Fold(p.Agent)]++
		}
	}
	uses := make(map[scheduler.ID]Use, len(agents))
	for _, a := range agents {
		jobs, err := s.scheduler.CountJobs(ctx, a.Jobs())
		if err != nil {
			return nil, err
		}
		uses[a.ID] = Use{Jobs: jobs, Running: running[typed.Fold(a.Name)]}
	}
	return uses, nil
}
