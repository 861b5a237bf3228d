package executor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// anyOfThem and allOfThem say how many of an app's known executors must be live for there to be no need to wait.
func anyOfThem(known int) int { return min(known, 1) }

func allOfThem(known int) int { return known }

// liveExecutors returns an app's executors by address. If registrations may have lapsed only because Belfry
// itself was away, it waits for enough of them to come again.
func (s *Service) liveExecutors(ctx context.Context, app string, enough func(known int) int) ([]store.Executor, error) {
	for {
		var known []store.Executor
		err := s.queryUntilAnswered(ctx, func(session *store.Session) (err error) {
			known, err = session.ExecutorsOf(app)
			return err
		})
		live := slices.DeleteFunc(slices.Clone(known), func(e store.Executor) bool { return !s.isLive(e) })
		if err != nil || len(live) >= enough(len(known)) || s.heardEveryone() {
			return live, err
		}
		pause(ctx, time.Second/2, nil)
	}
}

// candidates puts the app's executors in the order in which to try them.
func (a *attempt) candidates(ctx context.Context, last *store.ExecutorRun) ([]store.Executor, error) {
	executors, err := a.liveExecutors(ctx, a.App, anyOfThem)
	switch {
	case err != nil:
		return nil, err
	case len(executors) == 0:
		return nil, fmt.Errorf("no executor of the app %q is registered: check its admin address, its token and its app name", a.App)
	case len(executors) == 1:
		return executors, nil
	}
	// Parts go to the executors in turn. They start together, so the loads would not tell them apart.
	first := int((int64(idOf(a.run.ExecutionID))%spreader + int64(a.run.Shard)) % int64(len(executors)))
	executors = slices.Concat(executors[first:], executors[:first])
	var loads map[string]int
	if !a.isPart() {
		err = a.queryUntilAnswered(ctx, func(session *store.Session) (err error) {
			loads, err = session.CountOpenExecutorRuns(addressesOf(executors))
			return err
		})
	}
	rank := func(e store.Executor) int {
		switch {
		case e.Address == a.run.Item: // A broadcast's part was made for it.
			return -1
		case last != nil && e.Address == last.Address: // The run has just failed there.
			return 1
		}
		return 0
	}
	slices.SortStableFunc(executors, func(x, y store.Executor) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), cmp.Compare(loads[x.Address], loads[y.Address]))
	})
	return executors, err
}

// An executor can kill, and be asked about, only all that it runs under one jobId. So no two runs on an executor
// share one. A job has a few that it uses again, since Java keeps a thread for each, and a run that finds them
// all held gets one of its own. They lie far above the ids of xxl-job's own jobs.
const (
	firstReusedKey = 1 << 30
	reusedKeys     = 8
	keyStride      = 1 << 24
	firstSingleKey = firstReusedKey + 1<<29
	singleKeys     = 1 << 29
	// spreader is a prime below keyStride. The remainder by it depends on all the bits of an id.
	spreader = 16_777_213
)

// chooseJobKey gives the run a jobId that is free on its executor, and so also finds out whether that answers.
func (a *attempt) chooseJobKey(ctx context.Context, run *store.ExecutorRun) error {
	keys := make([]int32, reusedKeys)
	for i := range keys {
		keys[i] = firstReusedKey + int32(i)*keyStride + int32(idOf(a.run.JobID)%spreader)
	}
	var held []int32
	err := a.queryUntilAnswered(ctx, func(session *store.Session) (err error) {
		held, err = session.HeldJobKeys(run.Address, keys)
		return err
	})
	if err != nil {
		return err
	}
	single := firstSingleKey + int32(run.LogID%singleKeys)
	run.JobKey = append(slices.DeleteFunc(keys, func(key int32) bool { return slices.Contains(held, key) }), single)[0]
	busy, err := a.executorOf(run).Busy(ctx, run.JobKey)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	case busy: // An executor reports a result a moment before it is done with the run.
		run.JobKey = single
	}
	run.HeldKey = new(run.JobKey)
	return nil
}
