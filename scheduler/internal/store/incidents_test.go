package store_test

import (
	"slices"
	"testing"

	"github.com/belfry/belfry/internal/harness/testserver"
	"github.com/belfry/belfry/scheduler/internal/store"
)

func TestASuccessClosesOnlyItsOwnIncidentHoweverManyAreOpen(t *testing.T) {
	for _, troubled := range []store.ID{5, 49, 50, 200} {
		session := store.New(testserver.Open(t)).Session(t.Context())
		var failures []store.Outcome
		var jobIDs []store.ID
		for id := store.ID(1); id <= troubled; id++ {
			failures, jobIDs = append(failures, store.Outcome{JobID: id, Status: store.Failed, At: 1}), append(jobIDs, id)
		}
		successes := []store.Outcome{{JobID: 1, Status: store.Success, At: 2}, {JobID: troubled, Status: store.Success, At: 2}}
		for _, outcomes := range [][]store.Outcome{failures, successes} {
			if err := session.Tally(outcomes); err != nil {
				t.Fatal(err)
			}
		}
		open, err := session.OpenIncidents(jobIDs...)
		left := store.IDsOf(open, func(i store.Incident) store.ID { return i.JobID })
		if slices.Sort(left); err != nil || !slices.Equal(left, jobIDs[1:troubled-1]) {
			t.Errorf("of %d incidents, these are left: %v, %v", troubled, left, err)
		}
	}
}
