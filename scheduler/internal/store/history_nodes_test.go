package store_test

import (
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// Node a is common, so its pages span few executions. Node rare's span thousands, and node lost has only earlier attempts.
func TestAFilterByNodeFindsEarlierAttemptsOnEveryPage(t *testing.T) {
	session := store.New(testserver.Open(t)).Session(t.Context())
	var executions []store.Execution
	var attempts []store.Attempt
	want := map[string][]store.ID{}
	for id := store.ID(1); id <= 6000; id++ {
		at := int64(id/2) * 60_000 // Two share each time, so that a page can end between them.
		x := store.Execution{ID: id, JobID: id, ListedAt: at, Status: store.Success, Node: []string{"a", "b", "c"}[id%3]}
		if id%150 == 0 {
			x.Node = "rare"
		}
		executions, want[x.Node] = append(executions, x), append(want[x.Node], id)
		if id%7 == 0 {
			earlier := []string{"a", "a", "rare", "lost", "b", "c", "b", "c", "b", "c", "b"}[id%11]
			attempts = append(attempts, store.Attempt{ExecutionID: id, Number: 1, Status: store.Retry, Node: earlier, StartedAt: at})
			want[earlier] = append(want[earlier], id)
		}
	}
	if err := session.AddExecutions(executions); err != nil {
		t.Fatal(err)
	}
	if err := session.AddAttempts(attempts); err != nil {
		t.Fatal(err)
	}
	for _, node := range []string{"a", "rare", "lost"} {
		for _, oldestFirst := range []bool{true, false} {
			var found []store.ID
			for q, limit := (store.ExecutionQuery{Node: node, OldestFirst: oldestFirst}), max(len(want[node])/20, 25); ; {
				page, err := session.ListExecutions(q, limit)
				if err != nil {
					t.Fatal(err)
				}
				found = append(found, store.IDsOf(page, func(x store.Execution) store.ID { return x.ID })...)
				if len(page) < limit {
					break
				}
				q.After = page[limit-1].Position()
			}
			if !oldestFirst {
				slices.Reverse(found)
			}
			if expected := slices.Compact(slices.Clone(want[node])); !slices.Equal(found, expected) {
				t.Errorf("node %s, oldest first %v: found %d executions, want %d", node, oldestFirst, len(found), len(expected))
			}
		}
	}
}
