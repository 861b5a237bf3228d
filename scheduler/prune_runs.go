package scheduler

import (
	"slices"

	"github.com/belfry/belfry/scheduler/internal/store"
)

// keepStepsOfKeptRuns takes from the executions to prune the steps whose root's execution stays, so
// that a run is whole, and can be resumed, for as long as it is kept at all.
func keepStepsOfKeptRuns(session *store.Session, pruned []store.Execution) ([]store.Execution, error) {
	runs, err := session.RunStatuses(store.IDsOf(pruned, func(x store.Execution) ID { return x.RootID })...)
	for _, x := range pruned {
		delete(runs, x.ID)
	}
	return slices.DeleteFunc(pruned, func(x store.Execution) bool { return runs[x.RootID] != "" }), err
}
