package executor

import (
	"strconv"
	"strings"
	"sync"
)

// topicEndings carries the log ids, with commas between, of runs that have their results.
const topicEndings = "executor-runs"

// waiters wakes the attempts that follow runs. A notice that is lost costs them a second, since they also poll.
type waiters struct{ byLogID sync.Map }

func (w *waiters) add(logID int64) (signal <-chan struct{}, remove func()) {
	id, wake := strconv.FormatInt(logID, 10), make(chan struct{}, 1)
	w.byLogID.Store(id, wake)
	return wake, func() { w.byLogID.CompareAndDelete(id, wake) }
}

func (w *waiters) wake(logIDs string) {
	for id := range strings.SplitSeq(logIDs, ",") {
		if wake, waits := w.byLogID.Load(id); waits {
			select {
			case wake.(chan struct{}) <- struct{}{}:
			default:
			}
		}
	}
}
