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

func TestAJobIsInOnlyOneBatchAtATime(t *testing.T) {
	in := newIntake()
	in.add([]claim{{Claim: coord.Claim{JobID: 1, Due: 1000}}})
	first := in.take(9)
	in.add([]claim{{Claim: coord.Claim{JobID: 1, Due: 2000}}, {Claim: coord.Claim{JobID: 2, Due: 2000}}})
	beside := in.take(9)
	in.done(first, nil)
	if after := in.take(9); len(beside) != 1 || beside[0].JobID != 2 || len(after) != 1 || after[0].JobID != 1 {
		t.Errorf("took %+v beside the first batch, and %+v after it", beside, after)
	}
}

func TestAClaimIsNotParkedBehindAnExecutionThatEndedMeanwhile(t *testing.T) {
	in := newIntake()
	in.add([]claim{{Claim: coord.Claim{JobID: 1, Due: 1000}}, {Claim: coord.Claim{JobID: 2, Due: 1000}}})
	taken := in.take(9)
	in.unpark(2)
	in.done(taken, taken)
	if again := in.take(9); len(again) != 1 || again[0].JobID != 2 {
		t.Errorf("took %+v", again)
	}
}
