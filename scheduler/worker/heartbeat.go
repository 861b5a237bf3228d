package worker

import (
	"context"
	"net/http"
	"time"

	"github.com/belfry/belfry/internal/base/protocol"
	"github.com/belfry/belfry/scheduler/job"
)

// gatherTime gathers a chatty handler's lines into fewer heartbeats.
const gatherTime = 100 * time.Millisecond

var causes = map[string]error{protocol.Cancelled: job.ErrCancelled, protocol.TimedOut: job.ErrTimeout}

// beat sends heartbeats while there are attempts. An idle worker sends none, since its poll shows that it is there.
func (w *worker) beat(ctx context.Context) {
	for withLines := true; ctx.Err() == nil; {
		s := w.session.Load()
		select {
		case <-time.After(min(s.lease/5, time.Second)):
		case <-w.beatSoon:
			time.Sleep(gatherTime)
		case <-ctx.Done():
			return
		}
		// If it is the lines that cannot be stored, every other heartbeat still renews leases and brings cancels.
		withLines = w.beatOnce(ctx, s, withLines) || !withLines
	}
}

func (w *worker) beatOnce(ctx context.Context, s *session, withLines bool) (answered bool) {
	attempts, room := w.current(), &allowance{}
	w.mu.Lock()
	needed := len(attempts) > 0 || time.Now().Before(w.beatUntil)
	w.mu.Unlock()
	if !needed {
		return true
	}
	if withLines {
		room = newAllowance()
	}
	var heartbeat protocol.Heartbeat
	for _, a := range attempts {
		heartbeat.Attempts = append(heartbeat.Attempts, a.output.report(a.Token, room))
	}
	var orders protocol.Orders
	sentAt := time.Now()
	err := w.call(ctx, s, max(s.lease/4, time.Second), "heartbeat", heartbeat, &orders)
	forgotten := statusOf(err) == http.StatusNotFound
	if err != nil && !forgotten {
		w.report(ctx, "sending a heartbeat", err)
		return false
	}
	for i, a := range attempts {
		a.renewed(sentAt)
		a.output.stored(heartbeat.Attempts[i], withLines)
		switch cause, ordered := orders.Causes[a.Token]; {
		case causes[cause] != nil:
			a.stop(causes[cause])
		case ordered || forgotten && a.session == s:
			a.stop(job.ErrLeaseLost)
		}
	}
	return true
}
