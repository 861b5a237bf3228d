package executor

import (
	"context"
	"strings"
	"time"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/internal/xxl"
)

const (
	// An executor reads its whole file for each page, so a quiet log is asked for less and less often.
	shortestLogPause = 500 * time.Millisecond
	longestLogPause  = 3 * time.Second
	// lastCopyTime bounds how long an outcome waits for the rest of the log.
	lastCopyTime = 30 * time.Second
	// abandonedCopyTime takes its place for a run that Belfry has ended.
	abandonedCopyTime = time.Second
	// An executor may write its last lines just after it has reported, so they are asked for a few times.
	lastPages     = 5
	lastPagePause = 100 * time.Millisecond
)

// copier copies a run's log into the attempt's. It has its own goroutine, so that a long page holds up no cancel.
type copier struct {
	*attempt
	reader   xxl.LogReader
	runEnded chan struct{}
	done     chan struct{}
	stop     context.CancelFunc
}

func (a *attempt) startCopying(ctx context.Context, run *store.ExecutorRun) *copier {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	c := &copier{
		attempt: a, reader: xxl.LogReader{Executor: a.executorOf(run), LogID: run.LogID, SentAt: run.SentAt},
		runEnded: make(chan struct{}), done: make(chan struct{}), stop: stop,
	}
	go func() {
		defer close(c.done)
		c.copyWhileRunning(ctx)
		c.copyRest(ctx)
	}()
	return c
}

// timeToCopy keeps a slow log from making a run that ended in time look timed out, and a silent
// executor from putting off the news that its run is lost.
func timeToCopy(ctx context.Context, ended *store.ExecutorRun) time.Duration {
	if ended.ToKill { // The executor has not even answered the kill.
		return abandonedCopyTime
	}
	if deadline, has := ctx.Deadline(); has {
		return min(lastCopyTime, time.Until(deadline)*3/4)
	}
	return lastCopyTime
}

// finish gives the copier some time for the rest of the log.
func (c *copier) finish(limit time.Duration) {
	defer c.stop()
	defer time.AfterFunc(limit, c.stop).Stop()
	close(c.runEnded)
	<-c.done
}

func (c *copier) copyWhileRunning(ctx context.Context) {
	for wait := shortestLogPause; ; {
		select {
		case <-c.runEnded:
			return
		case <-time.After(wait):
		}
		wait = min(2*wait, longestLogPause)
		if copied, _ := c.copyPage(ctx); copied { // The last page reports an error that lasts.
			wait = shortestLogPause
		}
	}
}

func (c *copier) copyRest(ctx context.Context) {
	var err error
	for range lastPages {
		askedAt := time.Now()
		var copied bool
		copied, err = c.copyPage(ctx)
		if err == nil && c.reader.Complete() {
			return
		}
		if err != nil && time.Since(askedAt) > time.Second || !copied && !pause(ctx, lastPagePause, nil) {
			break
		}
	}
	if err != nil && ctx.Err() == nil {
		c.run.Log.Warn("The executor's log, or the rest of it, cannot be copied: " + c.tidy(err.Error()))
	}
}

func (c *copier) copyPage(ctx context.Context) (copied bool, err error) {
	text, err := c.reader.Next(ctx)
	for line := range strings.Lines(c.tidy(text)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && ctx.Err() == nil {
			c.run.Log.Info(line)
		}
	}
	return text != "", err
}
