package running

import (
	"context"

	"github.com/belfry/belfry/scheduler/internal/spans"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// requestLookup asks for the traceparents of the requests that some executions follow from.
type requestLookup struct {
	origins []store.ID
	found   map[store.ID]string
}

func (r *Runner) readRequests(ctx context.Context, lookups []*requestLookup) error {
	var origins []store.ID
	for _, l := range lookups {
		origins = append(origins, l.origins...)
	}
	return r.Cluster.CallSQL(ctx, func(ctx context.Context) error {
		found, err := r.Cluster.Store.Session(ctx).Traceparents(origins)
		for _, l := range lookups {
			l.found = found
		}
		return err
	})
}

// requestsOf gives traceparents by the executions' origins. It asks once, since an attempt had better be
// outside its request's trace than wait.
func (r *Runner) requestsOf(works ...*store.Work) map[store.ID]string {
	if r.Tracer == nil {
		return nil
	}
	l := &requestLookup{}
	for _, work := range works {
		if origin := work.Execution.Origin(); origin.MayBeRequested() {
			l.origins = append(l.origins, origin)
		}
	}
	if len(l.origins) == 0 {
		return nil
	}
	if err := r.requestLookups.Do(l); err != nil {
		r.Cluster.Report("reading traceparents", err)
		return nil
	}
	return l.found
}

// requestsOfOffers is requestsOf for the attempts of one poll.
func (d *Desk) requestsOfOffers(offers []*offer) map[store.ID]string {
	if d.Tracer == nil {
		return nil
	}
	works := make([]*store.Work, len(offers))
	for i, o := range offers {
		works[i] = o.work
	}
	return d.requestsOf(works...)
}

// traceCall is traceEndings for an attempt of this node's, whose call is nil if it never came to one.
func (r *Runner) traceCall(call *spans.Call, work *store.Work) {
	if call == nil {
		r.traceEndings(work)
	} else if work.EndedAttempt != nil {
		call.End(work.EndedAttempt)
	}
}

// traceEndings sends the spans of attempts whose endings this node has stored. SQL accepts one ending
// for each attempt, so each has one span, with the outcome that history shows.
func (r *Runner) traceEndings(works ...*store.Work) {
	if r.Tracer == nil {
		return
	}
	requests := r.requestsOf(works...)
	for _, work := range works {
		if x := &work.Execution; work.EndedAttempt != nil {
			r.Tracer.Record(x, requests[x.Origin()], work.EndedAttempt)
		}
	}
}
