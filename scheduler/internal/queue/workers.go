package queue

import (
	"errors"

	"github.com/belfry/belfry/scheduler/internal/store"
	"github.com/belfry/belfry/scheduler/job"
)

// mostFreeAttempts bounds the attempts that cost neither a retry nor a loss. Without it, a worker that
// gives every attempt back, or never sends a heartbeat, would have an execution go round for ever.
const mostFreeAttempts = 25

func hasFreeAttempts(w *store.Work) bool {
	return w.Execution.Attempt-w.Retries-w.Losses <= mostFreeAttempts
}

// holderOf is the word for what has an execution.
func holderOf(w *store.Work) string {
	if store.IsWorker(w.Owner) {
		return "worker"
	}
	return "node"
}

// ConcludeForWorker is Conclude for an ending that a worker has sent.
func ConcludeForWorker(w *store.Work, rules store.Rules, end Ending, now int64) {
	if errors.Is(end.Cause, job.ErrShutdown) && !hasFreeAttempts(w) {
		fail(w, rules, "workers have handed it over too often", now)
		return
	}
	Conclude(w, rules, end, now)
}

// LoseUndelivered frees an execution whose attempt never reached its worker. That is no fault of the job's, and counts as no loss.
func LoseUndelivered(w *store.Work, rules store.Rules, now int64) {
	if !hasFreeAttempts(w) {
		Lose(w, rules, now)
		return
	}
	endAttempt(w, store.Lost, "lost: no heartbeat named the attempt, so it may never have reached the worker", now)
	requeue(w, now)
}
