package firing

import (
	"testing"

	"github.com/belfry/belfry/scheduler/internal/coord"
)

// A node that is behind gets each job's next claim before it has taken the last. If that hid the
// wait, it would never note that it is overloaded, and its missed due times would have no reason.
func TestANewerClaimKeepsTheOlderOnesWait(t *testing.T) {
	in := newIntake()
	for _, at := range []int64{1000, 2000, 3000} {
		in.add([]claim{{Claim: coord.Claim{JobID: 1, Due: at, At: at}}})
	}
	if taken := in.take(9); len(taken) != 1 || taken[0].Due != 3000 || taken[0].queuedAt != 1000 {
		t.Errorf("took %+v", taken)
	}
}
