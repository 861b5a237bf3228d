package store_test

import (
	"cmp"
	"testing"

	"github.com/belfry/belfry/internal/base/stores"
	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/store"
)

// The marks keep these from being tried. The keys are what stands if a mark is ever wrong.
func TestSQLItselfRefusesRepeats(t *testing.T) {
	s := store.New(testserver.Open(t))
	add := func(id, manualID store.ID, due int64, slot store.ID) error {
		return s.Transact(t.Context(), func(session *store.Session) error {
			return cmp.Or(
				session.AddExecutions([]store.Execution{{ID: id, JobID: 1, ListedAt: due, ManualID: manualID}}),
				session.AddQueueRows([]store.QueueRow{{QueueKey: store.QueueKey{JobID: 1, Slot: slot}, ExecutionID: id}}))
		})
	}
	for _, test := range []struct {
		what    string
		err     error
		refused bool
	}{
		{"a first execution", add(10, 0, 1000, 0), false},
		{"a second for the same due time", add(11, 0, 1000, 11), true},
		{"a second unfinished one where overlap is forbidden", add(12, 0, 2000, 0), true},
		{"one that may overlap", add(13, 0, 2000, 13), false},
		{"a manual run at the same instant", add(14, 14, 1000, 14), false},
	} {
		if stores.IsDuplicate(test.err) != test.refused || test.err != nil && !test.refused {
			t.Errorf("%s: got %v", test.what, test.err)
		}
	}
}
