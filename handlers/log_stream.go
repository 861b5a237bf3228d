package handlers

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/belfry/belfry/handlers/internal/web"
	"github.com/belfry/belfry/internal/base/authority"
	"github.com/belfry/belfry/internal/base/problem"
	"github.com/belfry/belfry/scheduler"
	"github.com/belfry/belfry/views"
)

const (
	// lookInterval makes up for a lost wake-up.
	lookInterval = time.Second
	// recheckInterval is also how often a quiet stream says something, so that proxies keep it open.
	recheckInterval = 5 * time.Second
)

// streamLog sends an attempt's lines as server-sent events whose ids are line numbers, so any node
// can resume it. It ends with "done" when there is nothing more to come; ending without makes the
// browser reconnect, which suits a shutdown or a store's outage.
func (s *Server) streamLog(c *gin.Context, e scheduler.Execution) error {
	log, err := logOf(c, e, c.Param("attempt"))
	if err != nil {
		return err
	}
	if resumed, err := strconv.ParseInt(c.GetHeader("Last-Event-ID"), 10, 64); err == nil {
		log.After = resumed
	}
	ctx, cancel := context.WithCancel(c.Request.Context())
	defer cancel()
	defer context.AfterFunc(s.open, cancel)()

	beginStream(c)
	stream := logStream{Server: s, c: c, log: log}
	switch err := stream.follow(ctx); {
	case err == nil, problem.Is(err, problem.Unauthenticated), problem.Is(err, problem.Forbidden), problem.Is(err, problem.NotFound):
		_ = writeEvent(c, "event: done\ndata: \n\n") // A reader that has gone needs no last word.
	case ctx.Err() == nil && !problem.Is(err, problem.Unavailable):
		s.logFailure(c, err)
	}
	return nil
}

type logStream struct {
	*Server
	c   *gin.Context
	log views.Log

	checkedAt     time.Time
	accessChanged atomic.Bool
}

// follow returns nil once the attempt has ended and all its lines are sent.
func (s *logStream) follow(ctx context.Context) error {
	var wokenAt atomic.Pointer[time.Time]
	wake := make(chan struct{}, 1)
	defer s.Scheduler.WatchLog(s.log.ExecutionID, func() {
		wokenAt.Store(new(time.Now()))
		select {
		case wake <- struct{}{}:
		default:
		}
	})()
	defer s.Access.Watch(func() { s.accessChanged.Store(true) })()
	look := time.NewTimer(lookInterval)
	defer look.Stop()

	for since := time.Now(); ; {
		if err := s.checkComplete(ctx, &s.log); err != nil {
			return err
		}
		wasRunning := s.log.Attempt.Status == scheduler.Running
		allStored := !wasRunning && !s.log.Incomplete
		if allStored {
			since = time.Now() // A reading that began from now on has every line.
		}
		sent, err := s.sendLines(ctx, since)
		if err != nil || allStored {
			return err
		}
		if !sent {
			if err := s.refreshAttempt(ctx); err != nil {
				return err
			}
			if wasRunning && s.log.Attempt.Status != scheduler.Running {
				continue
			}
		}
		look.Reset(lookInterval)
		select {
		case <-wake:
			since = *wokenAt.Load()
		case since = <-look.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *logStream) refreshAttempt(ctx context.Context) error {
	e, err := s.Scheduler.Execution(ctx, s.log.ExecutionID)
	if err == nil {
		s.log.Attempt, err = attemptOf(e, strconv.Itoa(s.log.Attempt.Number))
	}
	return err
}

// recheck ends the stream of a viewer who has been signed out, disabled or demoted.
func (s *logStream) recheck() (err error) {
	if !s.accessChanged.Swap(false) && time.Since(s.checkedAt) < recheckInterval {
		return nil
	}
	s.checkedAt = time.Now()
	viewer := viewerOf(s.c)
	if viewer.Principal, err = s.signedIn(s.c, false); err != nil {
		return err
	}
	if !viewer.Route.Allows(viewer) {
		return notAllowed()
	}
	if sightOf(web.AuthorityOf(viewer.Principal, viewer.Route.Needs...)) != sightOf(authority.Of(s.c.Request.Context())) {
		return problem.New(problem.Unavailable, "your role has changed") // The browser reconnects, and is then shown what it may see now.
	}
	return writeEvent(s.c, ":\n\n")
}

// sendLines sends every line that was stored before a time, and reports whether there were any.
func (s *logStream) sendLines(ctx context.Context, since time.Time) (sent bool, err error) {
	for {
		if err := s.recheck(); err != nil {
			return sent, err
		}
		next, err := s.readShared(ctx, s.log, viewerOf(s.c).Zone, since)
		if err != nil {
			return sent, err
		}
		s.log.After = next.last
		if next.event == "" {
			return sent, nil
		}
		sent = true
		if err := writeEvent(s.c, next.event); err != nil || !next.full && next.beganAt.After(since) {
			return sent, err
		}
	}
}
