package scheduler

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler/internal/limits"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// This file is what a process needs in order to enqueue tasks, whether or not it runs a node: ids, the
// time, the handlers, and a way to wake the nodes. None of it waits for Redis.

const (
	// taskBlockLife keeps the ids of tasks close to the time at which they were enqueued.
	taskBlockLife = 10 * time.Second
	// taskHandlersLife is how long the handlers of other processes are believed without another look.
	taskHandlersLife = time.Second
	// taskLimitsLife is how long a group's limit is believed, for a task in the caller's transaction. To read it
	// for each task would add a third to what such a task costs the database.
	taskLimitsLife = 100 * time.Millisecond
)

// taskSource is ready to use. Its times are uptimes.
type taskSource struct {
	mu             sync.Mutex
	block          store.TaskBlock
	blockTakenAt   time.Duration
	handlers       handlerSet
	handlersReadAt time.Duration
	limits         map[string]*limits.Limit // By group. The map is replaced, and never changed.
	limitsReadAt   time.Duration

	isAnnouncing, hasNews atomic.Bool
}

// taskBatch is one request for tasks, with all that must be at hand before its transaction begins.
type taskBatch struct {
	specs    []TaskSpec
	firstID  ID
	database string
	handlers handlerSet
}

func (s *Scheduler) openTaskBatch(ctx context.Context, specs []TaskSpec) (taskBatch, error) {
	if err := s.writable(); err != nil {
		return taskBatch{}, err
	}
	if len(specs) > TaskBatchLimit {
		return taskBatch{}, problem.New(problem.TooLarge, "at most %d tasks can be enqueued at once, and these are %d", TaskBatchLimit, len(specs))
	}
	keys := make([]string, len(specs))
	for i := range specs {
		keys[i] = specs[i].Handler
	}
	handlers, err := s.taskHandlers(ctx, keys...)
	if err != nil {
		return taskBatch{}, err
	}
	block, err := s.takeTaskIDs(ctx, len(specs))
	return taskBatch{specs: specs, firstID: block.Next, database: block.Database, handlers: handlers}, err
}

// takeTaskIDs returns a block whose next ids are the caller's.
func (s *Scheduler) takeTaskIDs(ctx context.Context, count int) (store.TaskBlock, error) {
	source := &s.taskSource
	source.mu.Lock()
	block := source.block
	fits := block.Next+ID(count) < block.End && s.clock.Uptime()-source.blockTakenAt < taskBlockLife
	if fits {
		source.block.Next += ID(count)
	}
	source.mu.Unlock()
	if fits {
		return block, nil
	}
	err := s.store.Transact(ctx, func(session *store.Session) (err error) {
		block, err = session.ReserveTaskBlock()
		return err
	})
	if err != nil {
		return block, err
	}
	source.mu.Lock()
	defer source.mu.Unlock()
	source.block, source.blockTakenAt = block, s.clock.Uptime()
	source.block.Next += ID(count)
	return block, nil
}

// checkWithRecentLimits is checkTasks with the groups' limits that were read a moment ago.
func (s *Scheduler) checkWithRecentLimits(ctx context.Context, batch taskBatch) ([]*store.NewTask, error) {
	source, checker := &s.taskSource, s.newTaskChecker(ctx, s.store.Session(ctx), batch.handlers)
	source.mu.Lock()
	recent, readAt := source.limits, source.limitsReadAt
	source.mu.Unlock()
	if now := s.clock.Uptime(); now-readAt > taskLimitsLife {
		recent, readAt = nil, now
	}
	shelf := checker.guards.limits.read
	maps.Copy(shelf, recent)
	tasks, err := checker.checkTasks(ctx, batch)
	if len(shelf) > len(recent) {
		source.mu.Lock()
		source.limits, source.limitsReadAt = shelf, readAt
		source.mu.Unlock()
	}
	return tasks, err
}

func (s *Scheduler) hasJoined() bool {
	select {
	case <-s.Ready():
		return true
	default:
		return false
	}
}

// taskTime is the cluster's time. A process that runs no node has not learnt that from Redis, and goes by
// SQL's clock if it has seen it, since its own may be wrong.
func (s *Scheduler) taskTime() int64 {
	source := &s.taskSource
	source.mu.Lock()
	defer source.mu.Unlock()
	if s.hasJoined() || source.block.ReservedAt == 0 {
		return s.clock.Millis()
	}
	return source.block.ReservedAt + (s.clock.Uptime() - source.blockTakenAt).Milliseconds()
}

// taskHandlers has the handlers for some keys, or else every handler that is known. Those of nodes that are
// down count too, so that an application can go on enqueueing while the nodes restart.
func (s *Scheduler) taskHandlers(ctx context.Context, keys ...string) (handlerSet, error) {
	hasAll := func(set handlerSet) bool {
		return !slices.ContainsFunc(keys, func(key string) bool {
			_, known := set.find(strings.TrimSpace(key))
			return !known
		})
	}
	if hasAll(s.handlers) {
		return s.handlers, nil
	}
	source := &s.taskSource
	source.mu.Lock()
	handlers, readAt := source.handlers, source.handlersReadAt
	source.mu.Unlock()
	if s.clock.Uptime()-readAt < taskHandlersLife && hasAll(handlers) {
		return handlers, nil
	}
	handlers, err := s.readTaskHandlers(s.store.Session(ctx))
	if err != nil {
		return nil, err
	}
	source.mu.Lock()
	defer source.mu.Unlock()
	source.handlers, source.handlersReadAt = handlers, s.clock.Uptime()
	return handlers, nil
}

// readTaskHandlers lists this process's handlers first, then those of live nodes, of workers, and of nodes that are down.
func (s *Scheduler) readTaskHandlers(session *store.Session) (handlerSet, error) {
	live, down, err := session.HandlerListsOfNodes()
	if err != nil {
		return nil, err
	}
	announced, err := s.workersHandlers(session)
	if err != nil {
		return nil, err
	}
	ofLive, err := decodeHandlerLists(live)
	if err != nil {
		return nil, err
	}
	ofDown, err := decodeHandlerLists(down)
	return slices.Concat(s.handlers, ofLive, announced, ofDown), err
}

func decodeHandlerLists(lists []string) (handlers []Handler, err error) {
	for _, list := range lists {
		var theirs []Handler
		if err := json.Unmarshal([]byte(list), &theirs); err != nil {
			return nil, err
		}
		handlers = append(handlers, theirs...)
	}
	return handlers, nil
}

// announceTasks wakes the nodes for a process that runs none, and so has no loop that sends its notices.
// What is enqueued while one notice is on its way shares the next.
func (s *Scheduler) announceTasks(ctx context.Context) {
	if s.hasJoined() {
		return
	}
	source := &s.taskSource
	source.hasNews.Store(true)
	go func() {
		for source.hasNews.Load() && !source.isAnnouncing.Swap(true) {
			source.hasNews.Store(false)
			s.node.Cluster.Notices.Queue.Send(ctx)
			source.isAnnouncing.Store(false)
		}
	}()
}
